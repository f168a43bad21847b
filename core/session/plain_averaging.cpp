#include "core/session/plain_averaging.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/federation/role.h"
#include "core/session/run_recorder.h"
#include "core/train/run_identity.h"

namespace trainyard {
namespace {

// Records each round. With no checkpoints, these events are what a resume starts from, so they are flushed to disk.
class RoundReport final : public Callback {
public:
    explicit RoundReport(RunWriter& run) : m_run(run) {}

    std::string name() const override { return "round_report"; }

    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override {
        const auto round = trainer.state().step;
        m_seconds = trainer.seconds();
        trainer.report(StepEvent{.step = round,
                                 .epoch = round,
                                 .loss = outcome.update->loss,
                                 .learningRate = outcome.update->learningRate,
                                 .gradientNorm = outcome.update->gradientNorm,
                                 .seconds = m_seconds});
    }

    void onEvaluateEnd(Trainer& trainer, const Results& results) override {
        const auto round = trainer.state().step;
        trainer.report(EvalEvent{.step = round, .epoch = round, .seconds = m_seconds, .metrics = results});
        m_run.syncEvents();
    }

private:
    RunWriter& m_run;
    double m_seconds = 0;
};

TrainerState stateAfterRecordedRounds(RunWriter& run) {
    const auto latest = latestStep(run.folder()).value_or(StepEvent());
    return {.epoch = latest.step,
            .step = latest.step,
            .evaluations = latest.step,
            .seconds = latest.seconds,
            .results = run.info().metrics};
}

RunSummary runRounds(RunWriter& run, const Config& config, const std::shared_ptr<FederationRole>& role,
                     const RunHooks& hooks) {
    role->setRunFolder(run.folder());
    // Settings for metrics and schedules mean nothing without a model, so the plan has only the federation's.
    Plan plan;
    plan.config.federation = config.federation;
    plan.config.train.tensorboard = config.train.tensorboard;
    plan.steps = countSteps(plan.config, 0);
    RunRecorder recorder(run, hooks.onEvent);
    Trainer trainer(plan, *role->updates(), stateAfterRecordedRounds(run), {std::make_shared<RoundReport>(run), role},
                    recorder.sink(), hooks.watcher);
    return recorder.record(trainer, [&] { return trainer.run(); }, [&] { return trainer.state().results; });
}

}

RunSummary averageWithoutModel(const NewRun& request, const RunHooks& hooks) {
    const auto role = makePlainCoordinator(hooks.watcher, {});
    const auto config = role->negotiate({.config = request.config}, RunStart::New).config;
    auto info = newRunInfo(config);
    info.totalSteps = countSteps(config, 0).total;
    RunWriter run(resolvePath(request.folder.empty() ? newRunFolder(request.parent, config.name) : request.folder),
                  info, toYaml(config));
    return runRounds(run, config, role, hooks);
}

RunSummary resumeAveraging(RunWriter& run, const Config& config, const RunHooks& hooks) {
    const auto role = makePlainCoordinator(hooks.watcher, run.folder());
    return runRounds(run, role->negotiate({.config = config}, RunStart::Resumed).config, role, hooks);
}

}
