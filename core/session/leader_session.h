#pragma once

#include "core/federation/role.h"
#include "core/session/rank_session.h"
#include "core/session/run_recorder.h"
#include "core/session/session.h"

namespace trainyard {

// A RankSession with a run folder, checkpoints and the caller's hooks: the session of rank 0, or of a single process.
class LeaderSession {
public:
    // `role` is null outside a federation. The other arguments have to outlive the session.
    LeaderSession(const Plan& plan, Learner& learner, RunWriter& run, const RunHooks& hooks,
                  const std::shared_ptr<FederationRole>& role);

    // With an empty path the run starts from the beginning.
    void restore(const std::filesystem::path& checkpoint);
    RunSummary run();

private:
    LeaderParts leaderParts(const RunHooks& hooks, const std::shared_ptr<FederationRole>& role);
    bool trainAndTest();
    void logOverview();
    void recordTestScores(const Measurement& scores);
    void recordVerdict();

    const Plan& m_plan;
    RunWriter& m_run;
    RunRecorder m_recorder;
    CheckpointStore m_store;
    RankSession m_session;
    Results m_testResults;
};

}
