#include "core/tasks/row_scores.h"

#include <algorithm>

namespace trainyard {
namespace {

double sharedItems(const Strings& first, const Strings& second) {
    return static_cast<double>(std::ranges::count_if(
        first, [&](const std::string& item) { return std::ranges::binary_search(second, item); }));
}

}

std::string joinedSources(const Example& row) {
    const auto sources = row.sources();
    return join({sources.begin(), sources.end()}, " | ");
}

RowScores rowScoresOfWritings(std::span<const Writing> writings, const std::string& headline) {
    // BLEU is left out, since it is no mean over the rows.
    const Strings names{headline, headline == "rougeL" ? "exact_match" : "rougeL"};
    RowScores scores{.metrics = {meanMetric(names[0], predictedNumber(0)), meanMetric(names[1], predictedNumber(1))},
                     .merit = predictedNumber(0)};
    scores.rows.reserve(writings.size());
    for (const auto& writing : writings) {
        const auto own = overlapMetrics({&writing, 1});
        scores.rows.push_back(
            {.line = writing.line,
             .text = writing.source,
             .truth = {.text = join(writing.references, " | ")},
             .predicted = {.text = writing.output,
                           .numbers = {valueOf(own, names[0]).value(), valueOf(own, names[1]).value()}}});
    }
    return scores;
}

std::function<double(const AnsweredRow&)> predictedNumber(std::size_t index) {
    return [index](const AnsweredRow& row) { return row.predicted.numbers.at(index); };
}

RowMetric meanMetric(std::string name, std::function<double(const AnsweredRow&)> valueOfRow) {
    return {std::move(name), [valueOfRow = std::move(valueOfRow)](const AnsweredRows& rows, const Strings& /*labels*/) {
                std::vector<double> values(rows.size());
                std::ranges::transform(rows, values.begin(), valueOfRow);
                return meanScorer(std::move(values));
            }};
}

double overlapF1(const Strings& truth, const Strings& predicted) {
    const auto items = static_cast<double>(truth.size() + predicted.size());
    return items == 0 ? 1 : 2 * sharedItems(truth, predicted) / items;
}

RowMetric pooledF1Metric(std::string name, Strings RowAnswer::* items) {
    return {std::move(name), [items](const AnsweredRows& rows, const Strings& /*labels*/) {
                std::vector<double> twiceShared(rows.size());
                std::vector<double> all(rows.size());
                for (std::size_t row = 0; row < rows.size(); ++row) {
                    const auto& truth = rows[row].truth.*items;
                    const auto& predicted = rows[row].predicted.*items;
                    twiceShared[row] = 2 * sharedItems(truth, predicted);
                    all[row] = static_cast<double>(truth.size() + predicted.size());
                }
                return ratioScorer(std::move(twiceShared), std::move(all));
            }};
}

}
