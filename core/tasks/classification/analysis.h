#pragma once

#include "core/tasks/classification/evaluation.h"
#include "core/tasks/classification/mistakes.h"

#include <memory>

namespace trainyard {

// Labelled rows with a model's scores, metrics and mistakes on them, at one threshold.
struct Analysis {
    Analysis(std::shared_ptr<const Examples> scoredRows, Evaluation scores)
        : rows(std::move(scoredRows)), evaluation(std::move(scores)), report(evaluation.report()),
          mistakes(evaluation.scores, evaluation.threshold) {}

    // `thresholds` has one for each label, or is empty.
    Analysis at(double threshold, std::vector<double> thresholds = {}) const {
        auto moved = evaluation;
        moved.threshold = threshold;
        moved.scores.thresholds = std::move(thresholds);
        return {rows, std::move(moved)};
    }

    // The labels' names, with commas between them.
    std::string namesOf(const std::vector<int>& labels) const {
        Strings names;
        for (const int label : labels) names.push_back(evaluation.labels.names[label]);
        return join(names, ", ");
    }

    std::shared_ptr<const Examples> rows;
    Evaluation evaluation;
    Report report;
    Mistakes mistakes;
};

}
