#pragma once

#include "core/config/config_file.h"
#include "core/train/planned_data.h"
#include "tests/support/data_files.h"

namespace trainyard::tests {

// With no rows held out, unless `assignments` ask for some.
inline Config configToCorrect(const std::filesystem::path& file, const Strings& assignments = {}) {
    Config config{.data = {.train = file}};
    assign(config, "data.valid_fraction=0");
    for (const auto& assignment : assignments) assign(config, assignment);
    return config;
}

// Fits the rows of the training file with this text, whatever their labels.
inline RowKey rowWithText(const std::string& text) { return {.texts = {text}}; }

inline CorrectedRows withMoreCorrections(const CorrectedRows& rows, const Corrections& more) {
    auto all = rows.corrections();
    all.insert(all.end(), more.begin(), more.end());
    return CorrectedRows(rows.files(), std::move(all));
}

}
