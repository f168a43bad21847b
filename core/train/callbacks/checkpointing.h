#pragma once

#include "core/train/callback.h"
#include "core/train/checkpoint_store.h"

namespace trainyard {

// Saves and rotates the periodic, top-k and last checkpoints.
class Checkpointing final : public Callback {
public:
    explicit Checkpointing(CheckpointStore& store) : m_store(store) {}

    std::string name() const override { return "checkpointing"; }
    // The trainer knows from the settings after which batches a save is due.
    bool needsModelBetweenBatches() const override { return false; }
    void onAfterTrainerInitialized(Trainer& trainer) override;
    void onTrainBegin(Trainer& trainer) override;
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override;
    void onEvaluateEnd(Trainer& trainer, const Results& results) override;
    void onTrainEpochEnd(Trainer& trainer) override;
    void onTrainEnd(Trainer& trainer) override;
    void onTrainStopped(Trainer& trainer) override;
    void onFoldEnd(Trainer& trainer) override;

private:
    void saveSoon(Trainer& trainer, CheckpointKind kind, const std::string& name);
    bool lastIsCurrent(const Trainer& trainer) const;

    CheckpointStore& m_store;
};

// Puts the first-ranked checkpoint's weights back when training ends normally.
class LoadBest final : public Callback {
public:
    // For ranks other than 0, which have no checkpoints of their own and load the one that rank 0 names.
    LoadBest() = default;
    explicit LoadBest(CheckpointStore& store) : m_store(&store) {}

    std::string name() const override { return "load_best"; }
    bool needsModelBetweenBatches() const override { return false; }
    void onTrainEnd(Trainer& trainer) override;
    const std::optional<CheckpointInfo>& loaded() const { return m_loaded; }

private:
    CheckpointStore* m_store = nullptr;
    std::optional<CheckpointInfo> m_loaded;
};

}
