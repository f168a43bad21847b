#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"

#include <memory>

namespace trainyard {

struct Dataset {
    Examples train;
    Examples valid;
    Examples test;
    LabelSet labels;      // none for a task that has no labels
    DataConfig settings;  // with the columns and the header filled in
    Strings warnings;
    std::int64_t skippedRows = 0;  // of the training file
    std::string task;              // never auto
    std::string taskReason;        // why auto chose it; empty if the configuration names it
    std::int64_t addedRows = 0;    // the last rows of `train`, which corrections added and which are never held out
    std::string corrections;       // those that were applied, as their file would have them
    Strings notes;
    // If corrections changed rows that may be cross-validated: the data without them, from which the folds are dealt,
    // and the place there of each row of `train` that was not added.
    std::shared_ptr<const Dataset> uncorrected;
    std::vector<std::int64_t> uncorrectedPlaces;
};

// Renumbers the rows' labels for `names`, which has to hold them all.
void relabel(Dataset& dataset, const Strings& names);

// The texts of a file to predict, read with a run's `settings` unless it contradicts them. No row is skipped.
// Throws InputError.
Examples loadTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings);

}
