#pragma once

#include "core/predict/loaded_model.h"

#include <filesystem>

// The rows that a checkpoint's own run did not train on.
namespace trainyard {

// Empty unless the checkpoint still lies in its run's folder.
std::optional<std::filesystem::path> runOf(const std::filesystem::path& checkpoint);
std::vector<Split> splitsOf(const std::filesystem::path& checkpoint);
// Throws InputError if there are none, or if the data has changed since.
Examples heldOutRows(const std::filesystem::path& checkpoint, Split split);
// Scores the model on those rows. For a cross-validated run, the validation rows are all training rows, each with the
// answer of the fold that held it out.
std::shared_ptr<const ScoreReport> evaluateHeldOut(LoadedModel& model, Split split, const Watcher& watcher);

}
