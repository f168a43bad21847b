#include "core/session/leader_session.h"

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/tasks/choice.h"
#include "core/train/callbacks/early_stopping.h"
#include "core/train/callbacks/pause_and_save.h"
#include "core/train/callbacks/reporting.h"
#include "core/train/overview.h"

#include <format>

namespace trainyard {

LeaderSession::LeaderSession(const Plan& plan, Learner& learner, RunWriter& run, const RunHooks& hooks,
                             const std::shared_ptr<FederationRole>& role)
    : m_plan(plan), m_run(run), m_recorder(run, hooks.onEvent), m_store(run),
      m_session(plan, learner, leaderParts(hooks, role)) {
    if (role) role->setRunFolder(run.folder());
}

LeaderParts LeaderSession::leaderParts(const RunHooks& hooks, const std::shared_ptr<FederationRole>& role) {
    const auto loadBest = std::make_shared<LoadBest>(m_store);
    Callbacks all{std::make_shared<ProgressReport>(), std::make_shared<TrainingMonitor>(),
                  std::make_shared<Checkpointing>(m_store)};
    if (const auto& stopping = m_plan.config.earlyStopping; stopping.enabled)
        all.push_back(std::make_shared<EarlyStopping>(stopping, m_plan.stoppingMonitor));
    all.push_back(loadBest);
    if (role) all.push_back(role);
    all.insert(all.end(), hooks.callbacks.begin(), hooks.callbacks.end());
    if (hooks.control) all.push_back(std::make_shared<PauseAndSave>(*hooks.control, m_store, hooks.watcher.stop));
    return {.callbacks = std::move(all),
            .loadBest = loadBest,
            .sink = m_recorder.sink(),
            .watcher = hooks.watcher,
            .updates = role ? role->updates() : nullptr};
}

void LeaderSession::restore(const std::filesystem::path& checkpoint) {
    m_session.restore(checkpoint, m_run.info().extensions);
}

RunSummary LeaderSession::run() {
    const auto& trainer = m_session.trainer();
    const auto metrics = [&] {
        auto all = trainer.state().latest;
        mergeResults(all, m_testResults);
        return all;
    };
    return m_recorder.record(trainer, [this] { return trainAndTest(); }, metrics);
}

bool LeaderSession::trainAndTest() {
    try {
        logOverview();
        const bool finished = m_session.run();
        m_plan.group->inRun = false;
        if (const auto& scores = m_session.testScores()) recordTestScores(*scores);
        return finished;
    } catch (const std::exception&) {
        m_store.waitForSaves();  // so that no checkpoint appears after the run is marked as failed
        throw;
    }
}

void LeaderSession::logOverview() {
    auto& trainer = m_session.trainer();
    if (trainer.state().step == 0 && m_plan.train.size() > 0) trainer.log(modelSummary(m_plan, trainer.learner()));
    for (const auto& line : overview(m_plan, trainer.learner())) trainer.log(line);
    auto warnings = m_plan.warnings;
    const auto folder = m_run.claimCheckpointFolder();
    if (const auto room = freeSpace(folder) + folderSize(folder); room < diskNeeded(m_plan, trainer.learner()))
        warnings.push_back(
            std::format("There is room for only {} of checkpoints in {}", formatBytes(room), folder.string()));
    for (const auto& warning : warnings) trainer.report(MessageEvent{.text = warning, .isWarning = true});
}

void LeaderSession::recordTestScores(const Measurement& scores) {
    const auto& trainer = m_session.trainer();
    const auto& state = trainer.state();
    mergeResults(m_testResults, scores.metrics, "test_");
    Json stored{{"format_version", 1}};
    stored.update(scores.report);
    replaceFile(m_run.folder() / "test_report.json", jsonText(stored));
    trainer.report(EvalEvent{.step = state.step,
                             .epoch = state.epoch + (state.batch > 0 ? 1 : 0),
                             .seconds = trainer.seconds(),
                             .isTest = true,
                             .metrics = m_testResults,
                             .samples = scores.samples});
    const auto& best = m_session.bestCheckpoint();
    trainer.log(std::format("Test, with {}: {}", best ? best->name : "the final weights",
                            scoreLine(m_testResults, describeTask(m_plan.config.task).loggedMetrics)));
}

}
