#pragma once

#include "core/tasks/classification/evaluation.h"
#include "core/tasks/measurement.h"

namespace trainyard {

struct Headline {
    std::string metric;
    std::string reason;
};

// The score to go by, from how many training rows have each label.
Headline headlineFor(const LabelSet& labels, const std::vector<std::int64_t>& trainingCounts);
Assessment assessClassifier(const Evaluation& evaluation, const std::vector<std::int64_t>& trainingCounts);

}
