#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"

// From data files to rows with labels or targets. Errors are InputError, and whatever is passed over gets a warning.
namespace trainyard {

struct Dataset {
    Examples train;
    Examples valid;
    Examples test;
    LabelSet labels;      // none for generation
    DataConfig settings;  // with the columns and the header settled
    Strings warnings;
    std::int64_t skippedRows = 0;  // of the training file
};

// A coordinator's has no training rows.
Dataset loadDataset(const Config& config);
// Renumbers the rows' labels for `names`, which has to hold them all.
void relabel(Dataset& dataset, const Strings& names);

// Another file in the layout of `settings`, with labels that a model already has.
Examples loadLabelledRows(const std::filesystem::path& file, const DataConfig& settings, const LabelSet& labels,
                          Strings& warnings);
// The same without labels or targets. No row is skipped, and a file of one column needs no settings.
Examples loadTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings);

}
