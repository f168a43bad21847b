#pragma once

#include "core/base/platform.h"
#include "core/train/trainer.h"

// Loads a checkpoint into a trainer. All ranks call these together, and only the leader's `checkpoint` counts.
// If that is empty, nothing is loaded.
namespace trainyard {

inline constexpr int trainerStateVersion = 1;
inline constexpr const char* trainerStateFile = "trainer_state.json";
inline constexpr const char* optimizerFile = "optimizer.safetensors";
inline constexpr const char* pendingFile = "pending.safetensors";

void loadWeights(Trainer& trainer, const std::filesystem::path& checkpoint);
// Throws InputError if the checkpoint is damaged.
void resumeFrom(Trainer& trainer, const std::filesystem::path& checkpoint);

// Takes the lock to hold while saving or loading, if checkpoint.process_exclusion is set.
std::unique_ptr<OutputFile> takeTurn(const Plan& plan);

}
