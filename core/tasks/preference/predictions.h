#pragma once

#include "core/tasks/task_predictor.h"
#include "core/text/chat_format.h"

namespace trainyard {

// A reward is beta times the logarithm of how much likelier tuning has made an answer.
struct ScoredPair {
    Conversation prompt;
    std::string chosen;
    std::string rejected;
    double chosenReward = 0;
    double rejectedReward = 0;
    std::int64_t line = 0;

    double margin() const { return chosenReward - rejectedReward; }
};

// reward_accuracy and reward_margin. A tie counts as half right, so the untuned model scores 0.5.
Results rewardMetrics(std::span<const double> margins);

// What `evaluate` gives for preference. Its `predict` gives ChatReplies.
class PreferenceReport final : public ScoreReport {
public:
    explicit PreferenceReport(std::vector<ScoredPair> pairs) : m_pairs(std::move(pairs)) {}

    const std::vector<ScoredPair>& pairs() const { return m_pairs; }

    Results metrics() const override;
    Json json() const override;
    std::string text() const override;
    RowScores rowScores() const override;

private:
    std::vector<ScoredPair> m_pairs;
};

}
