#pragma once

#include "core/data/dataset.h"
#include "core/tasks/training_file.h"

// Rows of sources and targets, for generation. Errors are InputError.
namespace trainyard {

// Fills in whichever of data.text and data.target is not set.
DataConfig withPairColumns(const Table& table, DataConfig settings);
Dataset loadPairDataset(TrainingFile& file);
// A file in the layout of `settings`. Rows with no source or no target are skipped, with a warning.
Examples loadPairs(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings);

}
