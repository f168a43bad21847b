#include "core/tasks/classification/assessment.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace trainyard {
namespace {

RowScorer macroF1ScorerOf(const Evaluation& evaluation) {
    const auto& scores = evaluation.scores;
    const auto decisions = decide(scores, probabilitiesOf(scores), evaluation.threshold);
    std::vector<std::vector<DecidedCell>> cellsOfRow(scores.rows());
    for (std::int64_t i = 0; i < std::ssize(decisions); ++i)
        if (decisions[i] != 0 || scores.truth[i] != 0)
            cellsOfRow[i / scores.labels].push_back({i % scores.labels, decisions[i] == scores.truth[i]});
    return macroF1Scorer(std::move(cellsOfRow), scores.labels);
}

// The scores of giving every row the same answer.
Results constantAnswerMetrics(const Scores& scores, const std::vector<float>& logits) {
    Scores constant{.labels = scores.labels, .multiLabel = scores.multiLabel, .truth = scores.truth};
    for (std::int64_t row = 0; row < scores.rows(); ++row)
        constant.logits.insert(constant.logits.end(), logits.begin(), logits.end());
    auto metrics = reportOn(constant, 0.5, 0).metrics;
    std::erase_if(metrics, [](const auto& each) { return each.first != "accuracy" && !each.first.starts_with("f1"); });
    return metrics;
}

}

RowScorer macroF1Scorer(std::vector<std::vector<DecidedCell>> cellsOfRow, std::int64_t labels) {
    return [cellsOfRow = std::move(cellsOfRow), labels](std::span<const std::int64_t> rows) {
        std::vector<double> hits(labels);
        std::vector<double> errors(labels);
        for (const auto row : rows)
            for (const auto& cell : cellsOfRow[row]) ++(cell.isHit ? hits : errors)[cell.label];
        double sum = 0;
        for (std::int64_t label = 0; label < labels; ++label)
            if (hits[label] > 0) sum += 2 * hits[label] / (2 * hits[label] + errors[label]);
        return sum / static_cast<double>(labels);
    };
}

Headline headlineFor(const LabelSet& labels, const std::vector<std::int64_t>& trainingCounts) {
    if (labels.multiLabel) return {"f1_macro", "it counts a rare label as much as a common one"};
    const auto rows = std::accumulate(trainingCounts.begin(), trainingCounts.end(), std::int64_t{0});
    if (rows > 0) {
        const auto [least, most] = std::ranges::minmax(trainingCounts);
        if (2 * most > rows && most >= 3 * least)
            return {"f1_macro",
                    std::format("one label has {}% of the rows, so accuracy would flatter", 100 * most / rows)};
    }
    return {"accuracy", "no label has so many rows that guessing it would score well"};
}

Assessment assessClassifier(const Evaluation& evaluation, const std::vector<std::int64_t>& trainingCounts) {
    const auto& scores = evaluation.scores;
    const auto& names = evaluation.labels.names;
    const auto report = evaluation.report();
    Assessment assessment{.metric = headlineFor(evaluation.labels, trainingCounts).metric, .rows = scores.rows()};
    assessment.interval = assessment.metric == "accuracy"
                              ? wilsonInterval(valueOf(report.metrics, "accuracy").value(), scores.rows())
                              : bootstrapInterval(scores.rows(), macroF1ScorerOf(evaluation));

    // With several labels a row, giving them all is the constant answer with the best macro-F1.
    std::vector<float> guess(scores.labels, scores.multiLabel ? 1 : 0);
    const auto commonest = std::ranges::max_element(trainingCounts) - trainingCounts.begin();
    guess[commonest] = 1;
    assessment.guess =
        scores.multiLabel ? "giving every row every label" : "always answering " + inQuotes(names[commonest]);
    assessment.guessMetrics = constantAnswerMetrics(scores, guess);
    for (std::size_t label = 0; label < names.size(); ++label)
        assessment.labels.push_back({names[label], report.labels[label].f1, report.labels[label].support});
    return assessment;
}

}
