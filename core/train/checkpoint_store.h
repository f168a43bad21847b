#pragma once

#include "core/model/saving.h"
#include "core/store/checkpoints.h"
#include "core/store/run_writer.h"

namespace trainyard {

class Trainer;

// Moves a trainer's weights and state to and from its run's checkpoints.
class CheckpointStore {
public:
    explicit CheckpointStore(RunWriter& run) : m_run(run), m_folder(run.claimCheckpointFolder()) {}

    // This run's only.
    Checkpoints list() const;
    // What a checkpoint of the trainer as it is now would say of itself.
    CheckpointInfo describe(const Trainer& trainer, CheckpointKind kind) const;
    // Call before the first update. An adapter is no use without its base, so the run keeps a copy of one that is
    // random or might be rotated away.
    void secureAdapterBase(Trainer& trainer);

    void save(Trainer& trainer, CheckpointInfo info);
    void remove(Trainer& trainer, const CheckpointInfo& info) const;
    void loadWeights(Trainer& trainer, const CheckpointInfo& info) const;
    // Throws InputError if the checkpoint is damaged.
    void resume(Trainer& trainer, const CheckpointInfo& info) const;

private:
    void writeModel(const std::filesystem::path& folder, Trainer& trainer, CheckpointInfo& info) const;

    RunWriter& m_run;
    std::filesystem::path m_folder;
    AdapterBase m_base;
    std::string m_baseFingerprint;
    bool m_baseIsCopy = false;
};

std::filesystem::path baseCopyFolder(const std::filesystem::path& run);

}
