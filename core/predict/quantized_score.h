#pragma once

#include "core/predict/loaded_model.h"

namespace trainyard {

// A model's main score on the same rows, before and after its weights are rounded.
struct QuantizedScore {
    std::string metric;
    double before = 0;
    double after = 0;
    std::int64_t rows = 0;
    // "valid", "test", "data" for a file, or "train" for a cross-validated run, which holds none out
    std::string split;

    std::string precision = "int8";  // or one of GGUF's

    // Such as "Its accuracy on 1,000 validation rows is 0.9310 in float32, and 0.9300 in int8."
    std::string text() const;
    // {metric, before, after, rows, split}
    Json json() const;
};

struct ScoredRowsRequest {
    std::filesystem::path data;       // a labelled file, in place of the run's validation rows
    std::size_t mostRows = SIZE_MAX;  // beyond these, rows are picked evenly
};

// The rows that a request picks, and their split.
struct ScoredRows {
    std::shared_ptr<const Examples> rows;
    std::string split;
};

// If the run's rows cannot be had, it gives none and says so in `warnings`. Throws InputError for a faulty file.
ScoredRows rowsToScore(const LoadedModel& model, const ScoredRowsRequest& request, Strings& warnings);
// Picks the main score from the metrics of both forms, and warns of a large loss.
QuantizedScore compareMetrics(const LoadedModel& model, const ScoredRows& scored, const Results& before,
                              const Results& after, const std::string& precision, Strings& warnings);

// Few enough rows for a server to start within seconds.
ScoredRowsRequest quickInt8Request(const LoadedModel& model);

// Loads the model again in the other of the two precisions, and scores that on the rows for which it has `own` metrics.
// Both functions throw InputError or Stopped.
QuantizedScore compareWithOtherPrecision(const LoadedModel& model, const std::shared_ptr<const Examples>& rows,
                                         const Results& own, const std::string& split, Strings& warnings,
                                         const Watcher& watcher);
// Scores the model in both precisions. If the run's rows cannot be had, it returns nothing and says so in `warnings`.
std::optional<QuantizedScore> scoreInt8(LoadedModel& model, const ScoredRowsRequest& request, Strings& warnings,
                                        const Watcher& watcher);

}
