#pragma once

#include "core/tasks/classification/evaluation.h"
#include "core/tasks/measurement.h"

namespace trainyard {

// A label that is true of a row, or predicted for it, or both. A row has few of these.
struct DecidedCell {
    std::int64_t label = 0;
    bool isHit = false;
};

// Macro-F1 over any sample of the rows.
RowScorer macroF1Scorer(std::vector<std::vector<DecidedCell>> cellsOfRow, std::int64_t labels);

struct Headline {
    std::string metric;
    std::string reason;
};

// The score to go by, from how many training rows have each label.
Headline headlineFor(const LabelSet& labels, const std::vector<std::int64_t>& trainingCounts);
Assessment assessClassifier(const Evaluation& evaluation, const std::vector<std::int64_t>& trainingCounts);

}
