#pragma once

#include "core/store/run_writer.h"
#include "core/store/tensorboard.h"
#include "core/store/workspace.h"
#include "core/train/trainer.h"

namespace trainyard {

// Keeps a run folder's events and status up to date, and passes each event on.
class RunRecorder {
public:
    RunRecorder(RunWriter& run, EventSink onEvent) : m_run(run), m_onEvent(std::move(onEvent)) {}

    // Valid for as long as the recorder lives.
    EventSink sink();

    // Sets aside the events that are later than the trainer's state, marks the run as running, and calls `work`. Then
    // it marks the run as finished, as stopped if `work` returns false, or as failed if it throws. Each status is
    // stored with what `metrics` returns at that time.
    RunSummary record(const Trainer& trainer, const std::function<bool()>& work,
                      const std::function<Results()>& metrics);

private:
    void report(const Event& event);
    void setStatus(const Trainer& trainer, RunStatus status, Results metrics, const std::string& error = "");
    void markFailed(const Trainer& trainer, Results metrics, const std::string& reason);

    RunWriter& m_run;
    EventSink m_onEvent;
    std::optional<TensorBoardWriter> m_tensorBoard;
};

}
