#include "core/session/rank_session.h"

#include "core/train/restoring.h"

namespace trainyard {

RankSession::RankSession(const Plan& plan, Learner& learner, LeaderParts parts)
    : m_loadBest(parts.loadBest ? parts.loadBest : std::make_shared<LoadBest>()), m_watcher(parts.watcher),
      m_trainer(plan, learner, parts.loadBest ? std::move(parts.callbacks) : Callbacks{m_loadBest},
                std::move(parts.sink), m_watcher, parts.updates) {}

void RankSession::restore(const std::filesystem::path& checkpoint, std::int64_t extensions) {
    resumeFrom(m_trainer, checkpoint);
    m_trainer.setExtensions(extensions);
}

bool RankSession::run() {
    if (!m_trainer.run()) return false;
    try {
        m_finalScores = measureKeptModel();
    } catch (const Stopped&) {
        return false;
    }
    return true;
}

std::optional<Measurement> RankSession::measureKeptModel() {
    const auto& plan = m_trainer.plan();
    const auto& best = bestCheckpoint();
    if (plan.test.size() == 0 && plan.valid.size() == 0)
        return m_trainer.measureOutOfFold(best ? best->batches : m_trainer.batchesTrained());
    // A checkpoint has its calibration in its weights.
    const auto rule =
        best ? DecisionRule{.threshold = best->threshold, .thresholds = best->thresholds} : m_trainer.state().rule();
    return m_trainer.task().measureWith(m_trainer.learner(), plan.test.size() > 0 ? Split::Test : Split::Validation,
                                        rule, m_watcher);
}

}
