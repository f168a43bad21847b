#pragma once

#include "core/data/dataset.h"
#include "core/tasks/training_file.h"

// From data files to rows with labels. Errors are InputError, and whatever is passed over gets a warning.
namespace trainyard {

// single_label or multi_label.
inline std::string classificationName(const LabelSet& labels) {
    return labels.multiLabel ? "multi_label" : "single_label";
}

Dataset loadLabelledDataset(TrainingFile& file);
// Another file in the layout of `settings`, with labels that a model already has.
Examples loadLabelledRows(const std::filesystem::path& file, const DataConfig& settings, const LabelSet& labels,
                          Strings& warnings);
// Fills in the likely columns, header and label separator.
void proposeLabelColumns(Table table, DataConfig& data);

}
