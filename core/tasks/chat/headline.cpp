#include "core/tasks/chat/headline.h"

#include <cmath>

namespace trainyard {
namespace {

// Whether a right reply would have these very words: it is a name or a number, or a short query, call or record.
// Sentences can be put in many ways.
bool hasOneWording(std::string_view answer) {
    constexpr std::size_t mostWords = 5;
    constexpr std::size_t mostCodeBytes = 400;
    answer = trimmed(answer);
    if (answer.size() > mostCodeBytes) return false;
    const bool endsAsSentence = answer.ends_with('.') || answer.ends_with('!') || answer.ends_with('?');
    return (!endsAsSentence && answer.find_first_of("={}[]<>_|;") != std::string_view::npos) ||
           scoredWords(answer).size() <= mostWords;
}

}

ChatHeadline chatHeadlineOf(const Dataset& dataset) {
    constexpr std::size_t mostLookedAt = 2000;
    constexpr std::int64_t repeatsOfFixedAnswer = 5;
    if (dataset.settings.plainText.value_or(false)) return {.metric = "perplexity"};
    const auto& rows = dataset.train.empty() ? dataset.valid : dataset.train;
    std::map<std::string_view, std::int64_t> counts;
    for (std::size_t row = 0; row < rows.size(); row += 1 + rows.size() / mostLookedAt)
        if (!rows[row].targets.empty()) ++counts[rows[row].targets.front()];

    std::int64_t all = 0;
    std::int64_t determinate = 0;
    std::int64_t most = 1;
    std::string commonest;
    for (const auto& [answer, count] : counts) {
        all += count;
        if (count >= repeatsOfFixedAnswer || hasOneWording(answer)) determinate += count;
        if (count > most) commonest = answer;
        most = std::max(most, count);
    }
    return {3 * determinate > 2 * all ? "exact_match" : "rougeL", commonest};
}

Assessment assessReplies(std::vector<Writing> writings, const ChatHeadline& headline) {
    Assessment assessment{.metric = headline.metric, .rows = std::ssize(writings)};
    if (headline.metric == "exact_match" && !writings.empty()) {
        assessment.interval = wilsonInterval(valueOf(overlapMetrics(writings), "exact_match").value(), assessment.rows);
    } else {
        std::vector<double> scores;
        std::ranges::transform(writings, std::back_inserter(scores), rougeL);
        assessment.interval = bootstrapMeanInterval(std::move(scores));
    }
    if (headline.commonestAnswer.empty()) return assessment;
    for (auto& writing : writings) writing.output = headline.commonestAnswer;
    assessment.guess = "always answering " + inQuotes(headline.commonestAnswer);
    assessment.guessMetrics = overlapMetrics(writings);
    return assessment;
}

Assessment assessPerplexity(const FittedRows& rows, const std::vector<double>& rowLosses) {
    std::vector<std::int64_t> learnt;
    std::ranges::transform(rows.rows, std::back_inserter(learnt), &MarkedRow::learntCount);
    // The bootstrap is for scores of at most 1, as the inverse of a perplexity is.
    const auto inverse = bootstrapInterval(std::ssize(learnt), [&](std::span<const std::int64_t> sample) {
        double loss = 0;
        std::int64_t tokens = 0;
        for (const auto row : sample) {
            loss += rowLosses[row];
            tokens += learnt[row];
        }
        return std::exp(-loss / static_cast<double>(tokens));
    });
    return {.metric = "perplexity",
            .interval = learnt.size() > 1 ? Interval{1 / inverse.high, 1 / inverse.low} : Interval{NAN, NAN},
            .rows = std::ssize(learnt)};
}

}
