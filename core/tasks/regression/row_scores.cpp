#include "core/tasks/regression/metrics.h"
#include "core/tasks/regression/predictions.h"
#include "core/tasks/regression/report.h"

#include <cmath>

namespace trainyard {
namespace {

RowAnswer answerOfValue(double value) { return {.text = formatScore(value), .numbers = {value}}; }

double absoluteErrorOf(const AnsweredRow& row) { return std::fabs(row.predicted.numbers[0] - row.truth.numbers[0]); }

RowMetric metricOfValues(std::string name, double (*metric)(std::span<const double>, std::span<const double>)) {
    return {std::move(name), [metric](const AnsweredRows& rows, const Strings& /*labels*/) -> RowScorer {
                std::vector<std::pair<double, double>> values;
                values.reserve(rows.size());
                for (const auto& row : rows) values.emplace_back(row.predicted.numbers[0], row.truth.numbers[0]);
                return [metric, values = std::move(values)](std::span<const std::int64_t> sample) {
                    std::vector<double> predicted(sample.size());
                    std::vector<double> truth(sample.size());
                    for (std::size_t i = 0; i < sample.size(); ++i)
                        std::tie(predicted[i], truth[i]) = values[sample[i]];
                    return metric(predicted, truth);
                };
            }};
}

}

RowScores RegressionReport::rowScores() const {
    RowScores scores{.metrics = {metricOfValues("spearman", spearmanCorrelation),
                                 metricOfValues("pearson", pearsonCorrelation), meanMetric("mae", absoluteErrorOf),
                                 metricOfValues("rmse", rootMeanSquaredError)},
                     .merit = [](const AnsweredRow& row) { return -absoluteErrorOf(row); }};
    scores.rows.reserve(m_truth.size());
    for (std::size_t row = 0; row < m_truth.size(); ++row)
        scores.rows.push_back({.line = rows()[row].line,
                               .text = joinedSources(rows()[row]),
                               .truth = answerOfValue(m_truth[row]),
                               .predicted = answerOfValue(m_predicted[row])});
    return scores;
}

}
