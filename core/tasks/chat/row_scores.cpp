#include "core/tasks/chat/headline.h"
#include "core/tasks/chat/predictions.h"

#include <cmath>
#include <format>

namespace trainyard {
namespace {

// The number of tokens counts as the truth, so that models with different tokenizers divide by the same one.
RowScorer perplexityOfTexts(const AnsweredRows& rows, const Strings& /*labels*/) {
    std::vector<double> losses(rows.size());
    std::vector<double> tokens(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        losses[row] = rows[row].predicted.numbers[0];
        tokens[row] = rows[row].truth.numbers[0];
    }
    return [loss = ratioScorer(std::move(losses), std::move(tokens))](std::span<const std::int64_t> sample) {
        return std::exp(loss(sample));
    };
}

RowScores rowScoresOfTexts(const std::vector<TextLoss>& texts) {
    RowScores scores{.metrics = {{"perplexity", perplexityOfTexts}},
                     .merit = [](const AnsweredRow& row) { return -row.predicted.numbers[0] / row.truth.numbers[0]; }};
    scores.rows.reserve(texts.size());
    for (const auto& [line, start, loss, tokens] : texts)
        scores.rows.push_back(
            {.line = line,
             .text = start,
             .truth = {.numbers = {tokens}},
             .predicted = {.text = std::format("perplexity {:.2f}", std::exp(loss / tokens)), .numbers = {loss}}});
    return scores;
}

}

RowScores ChatReport::rowScores() const {
    if (!m_textLosses.empty()) return rowScoresOfTexts(m_textLosses);
    const auto writings = writingsOf(m_replies);
    Dataset answers;
    answers.valid.reserve(writings.size());
    for (const auto& writing : writings) answers.valid.push_back({.targets = writing.references});
    return rowScoresOfWritings(writings, chatHeadlineOf(answers).metric);
}

}
