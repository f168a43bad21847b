#pragma once

#include "core/tasks/task_predictor.h"

namespace trainyard {

enum class PredictionFormat { Csv, Tsv, JsonLines, Json };

// By extension; CSV if it is none of the others.
PredictionFormat predictionFormatOf(const std::filesystem::path& file);
std::string formatPredictions(const Examples& rows, const Predictions& predictions, PredictionFormat format);
// Throws InputError if writing `output` would destroy `data`.
void checkKeepsData(const std::filesystem::path& data, const std::filesystem::path& output);
void writePredictions(const std::filesystem::path& file, const Examples& rows, const Predictions& predictions);

}
