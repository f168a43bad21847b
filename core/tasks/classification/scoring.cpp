#include "core/tasks/classification/scoring.h"

#include "core/tasks/encoding.h"

namespace trainyard {

Scores scoresOf(std::vector<float> logits, const EncodedRows& rows, std::span<const std::int64_t> which,
                const LabelSet& labels) {
    Scores scores{.labels = std::ssize(labels.names), .multiLabel = labels.multiLabel, .logits = std::move(logits)};
    scores.truth.resize(scores.logits.size());
    for (std::int64_t row = 0; row < scores.rows(); ++row)
        for (const int label : rows.labelsOf(which[row])) scores.truth[row * scores.labels + label] = 1;
    return scores;
}

Scores predictRows(Learner& learner, const EncodedRows& rows, const LabelSet& labels, const Watcher& watcher,
                   const std::string& task, Peers& peers) {
    return scoresOf(predictLogits(learner, rows, watcher, task, peers), rows, rowOrder(rows.size(), 0, 0, false),
                    labels);
}

}
