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
    if (m_trainer.plan().test.size() == 0) return true;
    const auto& best = bestCheckpoint();
    const double threshold = best ? best->threshold : m_trainer.state().threshold;
    try {
        m_testScores = m_trainer.task().measure(m_trainer.learner(), Split::Test, threshold, m_watcher);
    } catch (const Stopped&) {
        return false;
    }
    return true;
}

}
