#pragma once

#include "core/data/examples.h"

#include <filesystem>

// The rows that a checkpoint's own run did not train on.
namespace trainyard {

// Empty unless the checkpoint still lies in its run's folder.
std::optional<std::filesystem::path> runOf(const std::filesystem::path& checkpoint);
std::vector<Split> splitsOf(const std::filesystem::path& checkpoint);
// Throws InputError if there are none, or if the data has changed since.
Examples heldOutRows(const std::filesystem::path& checkpoint, Split split);

}
