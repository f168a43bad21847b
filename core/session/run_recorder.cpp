#include "core/session/run_recorder.h"

#include "core/store/links.h"

namespace trainyard {

EventSink RunRecorder::sink() {
    return [this](const Event& event) { report(event); };
}

RunSummary RunRecorder::record(const Trainer& trainer, const std::function<bool()>& work,
                               const std::function<Results()>& metrics) {
    try {
        m_run.rewind(trainer.state().step, trainer.state().evaluations);
        if (trainer.plan().config.train.tensorboard) {
            checkStaysInside(m_run.folder(), tensorBoardFolderName);
            m_tensorBoard.emplace(m_run.folder() / tensorBoardFolderName, m_run.folder(), m_run.info());
        }
        setStatus(trainer, RunStatus::Running, metrics());
        const auto status = work() ? RunStatus::Finished : RunStatus::Stopped;
        setStatus(trainer, status, metrics());
    } catch (const std::exception& error) {
        markFailed(trainer, metrics(), describe(problemOf(error)));
        throw;
    }
    return summarizeRun(m_run.folder());
}

void RunRecorder::report(const Event& event) {
    m_run.record(event);
    if (m_tensorBoard) m_tensorBoard->add(event);
    if (m_onEvent) m_onEvent(event);
}

void RunRecorder::setStatus(const Trainer& trainer, RunStatus status, Results metrics, const std::string& error) {
    auto& info = m_run.info();
    info.status = status;
    info.error = error;
    info.steps = trainer.state().step;
    info.metrics = std::move(metrics);
    m_run.saveInfo();
    const auto& steps = trainer.plan().steps;
    report(StatusEvent{.status = status,
                       .step = info.steps,
                       .totalSteps = steps.total,
                       .folder = m_run.folder(),
                       .stepsPerEpoch = steps.updatesPerEpoch});
}

void RunRecorder::markFailed(const Trainer& trainer, Results metrics, const std::string& reason) {
    try {
        setStatus(trainer, RunStatus::Failed, std::move(metrics), reason);
        m_run.record(MessageEvent{.text = "Error: " + reason});
    } catch (const std::exception&) {
        return;  // with the disk full this fails too, and the run then shows as interrupted
    }
}

}
