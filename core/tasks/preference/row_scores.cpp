#include "core/tasks/preference/predictions.h"

namespace trainyard {
namespace {

// The numbers of an answer are its reward_accuracy and reward_margin.
RowAnswer answerOfPair(const ScoredPair& pair) {
    const double margin = pair.margin();
    const double right = valueOf(rewardMetrics({&margin, 1}), "reward_accuracy").value();
    return {.text = right == 1 ? pair.chosen : right == 0 ? pair.rejected : "", .numbers = {right, margin}};
}

}

RowScores PreferenceReport::rowScores() const {
    RowScores scores{
        .metrics = {meanMetric("reward_accuracy", predictedNumber(0)), meanMetric("reward_margin", predictedNumber(1))},
        .merit = predictedNumber(0)};
    scores.rows.reserve(m_pairs.size());
    for (const auto& pair : m_pairs)
        scores.rows.push_back({.line = pair.line,
                               .text = pair.prompt.empty() ? "" : pair.prompt.back().content,
                               .truth = {.text = pair.chosen},
                               .predicted = answerOfPair(pair)});
    return scores;
}

}
