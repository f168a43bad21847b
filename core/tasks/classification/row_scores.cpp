#include "core/tasks/classification/assessment.h"
#include "core/tasks/classification/report.h"

#include <algorithm>

namespace trainyard {
namespace {

RowAnswer answerOfLabels(const std::vector<int>& labels, const LabelSet& all) {
    RowAnswer answer;
    answer.labels.reserve(labels.size());
    for (const int label : labels) answer.labels.push_back(all.names[label]);
    std::ranges::sort(answer.labels);
    return answer;
}

RowScorer macroF1OfAnswers(const AnsweredRows& rows, const Strings& labels) {
    std::vector<std::vector<DecidedCell>> cellsOfRow(rows.size());
    const auto numberOf = [&](const std::string& name) {
        return std::ranges::lower_bound(labels, name) - labels.begin();
    };
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto& truth = rows[row].truth.labels;
        const auto& predicted = rows[row].predicted.labels;
        for (const auto& name : truth)
            cellsOfRow[row].push_back({numberOf(name), std::ranges::binary_search(predicted, name)});
        for (const auto& name : predicted)
            if (!std::ranges::binary_search(truth, name)) cellsOfRow[row].push_back({numberOf(name), false});
    }
    return macroF1Scorer(std::move(cellsOfRow), std::ssize(labels));
}

double labelMerit(const AnsweredRow& row) { return overlapF1(row.truth.labels, row.predicted.labels); }

}

RowScores ClassificationReport::rowScores() const {
    const auto& labels = m_analysis.evaluation.labels;
    const auto& rows = *m_analysis.rows;
    RowScores scores{.metrics = {{"f1_macro", macroF1OfAnswers},
                                 labels.multiLabel ? pooledF1Metric("f1_micro", &RowAnswer::labels)
                                                   : meanMetric("accuracy", labelMerit)},
                     .merit = labelMerit};
    if (headlineFor(labels, labelCounts(rows, labels.names.size())).metric != scores.metrics.front().name)
        std::ranges::reverse(scores.metrics);
    scores.rows.reserve(rows.size());
    for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
        const auto& verdict = m_analysis.mistakes.verdict(row);
        scores.rows.push_back({.line = rows[row].line,
                               .text = joinedSources(rows[row]),
                               .truth = answerOfLabels(verdict.truth, labels),
                               .predicted = answerOfLabels(verdict.predicted, labels)});
    }
    return scores;
}

}
