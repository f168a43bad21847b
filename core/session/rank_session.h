#pragma once

#include "core/train/callbacks/checkpointing.h"
#include "core/train/trainer.h"

namespace trainyard {

// What only rank 0 has, since it alone writes the run and has a user. The other ranks use the defaults.
struct LeaderParts {
    Callbacks callbacks;  // `loadBest` has to be among them
    std::shared_ptr<LoadBest> loadBest;
    EventSink sink = [](const Event&) {};
    Watcher watcher;
    UpdateSource* updates = nullptr;
};

// The steps of a run that all ranks take together: restore, train, load the best weights and score them.
class RankSession {
public:
    RankSession(const Plan& plan, Learner& learner, LeaderParts parts = {});

    // Only rank 0's `checkpoint` counts. If that is empty, the run starts from the beginning.
    void restore(const std::filesystem::path& checkpoint, std::int64_t extensions);
    // Returns false if the run was stopped.
    bool run();

    Trainer& trainer() { return m_trainer; }
    // After a finished run: the checkpoint whose weights were loaded, if any, and its scores on the test rows or,
    // if there are none, on the validation rows.
    const std::optional<CheckpointInfo>& bestCheckpoint() const { return m_loadBest->loaded(); }
    const std::optional<Measurement>& finalScores() const { return m_finalScores; }

private:
    std::optional<Measurement> measureKeptModel();

    std::shared_ptr<LoadBest> m_loadBest;
    Watcher m_watcher;
    Trainer m_trainer;
    std::optional<Measurement> m_finalScores;
};

}
