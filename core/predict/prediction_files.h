#pragma once

#include "core/predict/predictor.h"

namespace trainyard {

enum class PredictionFormat { Csv, Tsv, JsonLines, Json };

// By extension; CSV if it is none of the others.
PredictionFormat predictionFormatOf(const std::filesystem::path& file);
std::string formatPredictions(const Examples& rows, const std::vector<Prediction>& predictions, const LabelSet& labels,
                              PredictionFormat format);
// Quoted if need be. Text that a spreadsheet would run as a formula gets an apostrophe before it.
std::string spreadsheetCell(const std::string& text, char delimiter = ',');

}
