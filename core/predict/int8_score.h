#pragma once

#include "core/predict/loaded_model.h"

namespace trainyard {

// A model's main score on the same rows, in float32 and in int8.
struct Int8Score {
    std::string metric;
    double before = 0;
    double after = 0;
    std::int64_t rows = 0;
    std::string
        split;  // "valid", "test", "data" for a file, or "train" for a cross-validated run, which holds none out

    // Such as "Its accuracy on 1,000 validation rows is 0.9310 in float32, and 0.9300 in int8."
    std::string text() const;
    // {metric, before, after, rows, split}
    Json json() const;
};

struct Int8ScoreRequest {
    std::filesystem::path data;       // a labelled file, in place of the run's validation rows
    std::size_t mostRows = SIZE_MAX;  // beyond these, rows are picked evenly
};

// Few enough rows for a server to start within seconds.
Int8ScoreRequest quickInt8Request(const LoadedModel& model);

// Loads the model again in the other of the two precisions, and scores that on the rows for which it has `own` metrics.
// Warns of a large loss. Both functions throw InputError or Stopped.
Int8Score compareWithOtherPrecision(const LoadedModel& model, const std::shared_ptr<const Examples>& rows,
                                    const Results& own, const std::string& split, Strings& warnings,
                                    const Watcher& watcher);
// Scores the model in both precisions. If the run's rows cannot be had, it returns nothing and says so in `warnings`.
std::optional<Int8Score> scoreInt8(LoadedModel& model, const Int8ScoreRequest& request, Strings& warnings,
                                   const Watcher& watcher);

}
