#pragma once

#include "core/store/events.h"
#include "core/train/plan.h"
#include "core/train/trainer_state.h"
#include "core/train/update_source.h"

#include <chrono>

namespace trainyard {

class OpeningStages;

// The error for a number that is not finite, with what to do about it.
Error divergence(std::string cause);

// The training loop. It writes no files; callbacks do all saving. Each rank runs its own Trainer, in lockstep.
class Trainer {
public:
    Trainer(const Plan& plan, Learner& learner, Callbacks callbacks, EventSink sink, Watcher watcher,
            UpdateSource* updates = nullptr);
    // For a run with no model, task or data: `updates` does all the work, and the loop goes on from `start`.
    Trainer(const Plan& plan, UpdateSource& updates, TrainerState start, Callbacks callbacks, EventSink sink,
            Watcher watcher);
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;
    ~Trainer();

    // Trains to the end. Returns false if the run was stopped before that.
    bool run();

    const Plan& plan() const { return m_plan; }
    const Task& task() const { return *m_task; }
    // The texts generated in the latest evaluation.
    const std::vector<Writing>& samples() const { return m_samples; }
    const TrainerState& state() const { return m_state; }
    Learner& learner() { return *m_learner; }
    // The time spent on this run, over all its resumes.
    double seconds() const;
    void setClock(double seconds);
    std::int64_t batchesTrained() const { return m_state.epoch * m_plan.steps.batchesPerEpoch + m_state.batch; }
    // Whether some batches' gradients are waiting for their update.
    bool withinWindow() const;
    // Whether the model is a batch ahead of the state. See Callback::needsModelBetweenBatches.
    bool hasStartedNextBatch() const { return m_next.has_value(); }

    // Scores the logits that the folds gave after this many batches. Empty if they were not evaluated there.
    std::optional<Measurement> measureOutOfFold(std::int64_t batches) const;

    void report(const Event& event) const { m_sink(event); }
    void log(std::string text) const { report(MessageEvent{.text = std::move(text)}); }
    // Ends the run as finished, after any pending evaluation and end of epoch.
    void finishEarly() { m_state.finishedEarly = true; }
    // Runs `action` after every callback has handled the current hook, when the state is consistent and can be saved.
    void defer(std::function<void()> action) { m_deferred.push_back(std::move(action)); }

    // The state, with those of the schedules and the callbacks.
    Json saveState();
    void restoreState(const Json& saved, std::vector<float> epochLogits,
                      std::map<std::int64_t, std::vector<float>> outOfFold = {}, std::vector<double> epochTotals = {});
    // Keeps what Task::study found, and hands it to the task. Returns a line for the log.
    std::string adoptStudy(std::vector<std::int64_t> findings);
    // Lets a run that finished early go on, if it has been extended since.
    void setExtensions(std::int64_t extensions);

    template <typename... Parameters, typename... Arguments>
    void notify(void (Callback::*hook)(Trainer&, Parameters...), const Arguments&... arguments) {
        for (const auto& callback : m_callbacks) ((*callback).*hook)(*this, arguments...);
    }

private:
    // A batch that the learner has been given, with the update that it completes, if any.
    struct StartedBatch {
        Batch batch;
        bool evaluates = false;
        bool maySave = false;
        double windowMass = 0;
        double learningRate = 0;
        PendingResult<BatchResult> result;
        PendingResult<double> gradientNorm;  // null without an update
    };

    bool advance();
    void agreeWithRanks();
    void trainBatch();
    StartedBatch startBatch(Batch batch, std::int64_t index, std::int64_t step);
    bool couldRunAhead() const;
    bool mayStartBatchAfter(const StartedBatch& current) const;
    PendingResult<BatchResult> accumulateShare(const Batch& batch, std::int64_t index, double windowMass,
                                               GradientSync gradientSync);
    void keepOutcomes(const std::vector<float>& outcomes, std::int64_t batch);
    Results epochMetrics(double loss);
    void takeUpdate();
    bool evaluatesAfter(std::int64_t batches, std::int64_t step, bool updates) const;
    Update finishUpdate(const StartedBatch& started);
    void evaluate();
    void endEpoch();
    void runDeferred();
    std::span<const std::int64_t> rowsOfBatches(std::int64_t first, std::int64_t end);
    void requireFinite(double value, const char* what) const;

    const Plan& m_plan;
    Learner* m_learner = nullptr;
    Callbacks m_callbacks;
    EventSink m_sink;
    Watcher m_watcher;
    UpdateSource* m_updates;
    std::unique_ptr<Task> m_task;
    std::vector<Writing> m_samples;
    bool m_stopWanted = false;
    bool m_mayRunAhead = false;  // on every rank
    std::optional<StartedBatch> m_next;
    LearningRate m_rate;
    TrainerState m_state;
    std::vector<std::function<void()>> m_deferred;
    std::vector<std::int64_t> m_order;
    std::int64_t m_orderEpoch = -1;
    std::chrono::steady_clock::time_point m_clockStart = std::chrono::steady_clock::now();
    double m_secondsBefore = 0;
    std::unique_ptr<OpeningStages> m_opening;  // null for a run with no model
};

}
