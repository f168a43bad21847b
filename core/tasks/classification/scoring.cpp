#include "core/tasks/classification/scoring.h"

#include "core/comm/sharing.h"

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
    constexpr std::int64_t tokensPerBatch = 1024;  // enough for fast products, and few enough to stay in cache
    const auto all = rowOrder(rows.size(), 0, 0, false);
    auto logits = sharedOut(peers, all, [&](std::span<const std::int64_t> own) {
        std::vector<float> found;
        forEachStretch(rows, own, {.tokens = tokensPerBatch}, watcher, task, [&](auto stretch) {
            const auto part = learner.predict(rows.batch(stretch, 0));
            found.insert(found.end(), part.begin(), part.end());
        });
        return found;
    });
    return scoresOf(std::move(logits), rows, all, labels);
}

}
