#include "core/train/scoring.h"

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
                   const std::string& task) {
    constexpr std::int64_t tokensPerBatch = 1024;  // enough for fast products, and few enough to stay in cache
    const auto all = rowOrder(rows.size(), 0, 0, false);
    std::vector<float> logits;
    for (std::int64_t first = 0, end = 0; first < rows.size(); first = end) {
        watcher.report({task, first, rows.size()});
        for (std::int64_t tokens = 0; end < rows.size() && tokens < tokensPerBatch; ++end) tokens += rows.lengthOf(end);
        const auto part = learner.predict(rows.batch(std::span(all).subspan(first, end - first), 0));
        logits.insert(logits.end(), part.begin(), part.end());
    }
    return scoresOf(std::move(logits), rows, all, labels);
}

}
