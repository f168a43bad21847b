#pragma once

#include "core/base/json.h"
#include "core/data/examples.h"
#include "core/tasks/classification/metrics.h"

namespace trainyard {

// A model's scores on labelled rows.
struct Evaluation {
    LabelSet labels;
    double threshold = 0.5;
    std::int64_t topK = 0;
    Scores scores;

    Report report() const { return reportOn(scores, threshold, topK); }
};

// The metrics, a report for each label and, for single labels, the confusion matrix.
Json toJson(const Evaluation& evaluation, const Report& report);

}
