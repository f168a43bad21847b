#include "core/tasks/classification/report.h"

#include "core/base/numbers.h"
#include "core/base/terminal_text.h"

#include <ranges>

namespace trainyard {
namespace {

std::string confusionText(const Analysis& analysis) {
    constexpr std::size_t mostListed = 10;
    constexpr std::size_t widestMatrix = 12;
    const auto& names = analysis.evaluation.labels.names;
    if (names.size() <= widestMatrix && !analysis.evaluation.labels.multiLabel) {
        std::vector<Strings> rows{{"True \\ predicted"}};
        for (int truth = 0; truth < std::ssize(names); ++truth) {
            rows.front().push_back(names[truth]);
            auto& row = rows.emplace_back(Strings{names[truth]});
            for (int guess = 0; guess < std::ssize(names); ++guess)
                row.push_back(std::to_string(analysis.mistakes.count({truth, guess})));
        }
        return formatTable(rows, 1);
    }
    std::vector<Strings> rows{{"Most confused", "Taken for", "Rows", "Reverse"}};
    for (const auto& pair : analysis.mistakes.confusedPairs() | std::views::take(mostListed))
        rows.push_back({names[pair.cell.truth], names[pair.cell.predicted], std::to_string(pair.rows),
                        std::to_string(pair.reverseRows)});
    return formatTable(rows, 2);
}

Json mistakesJson(const Analysis& analysis) {
    constexpr std::size_t mostMistakes = 100;
    const auto& names = analysis.evaluation.labels.names;
    const auto namesOf = [&](const std::vector<int>& labels) {
        auto list = Json::array();
        for (const int label : labels) list.push_back(names[label]);
        return list;
    };
    Json json{{"confused_pairs", Json::array()}, {"mistakes", Json::array()}};
    for (const auto& pair : analysis.mistakes.confusedPairs())
        json["confused_pairs"].push_back({{"true", names[pair.cell.truth]},
                                          {"predicted", names[pair.cell.predicted]},
                                          {"rows", pair.rows},
                                          {"reverse_rows", pair.reverseRows}});
    for (const auto row : analysis.mistakes.wrongRows() | std::views::take(mostMistakes)) {
        const auto& verdict = analysis.mistakes.verdict(row);
        json["mistakes"].push_back({{"line", analysis.rows->at(row).line},
                                    {"text", analysis.rows->at(row).text},
                                    {"true", namesOf(verdict.truth)},
                                    {"predicted", namesOf(verdict.predicted)},
                                    {"confidence", verdict.confidence}});
    }
    return json;
}

}

Json ClassificationReport::json() const {
    auto json = toJson(m_analysis.evaluation, m_analysis.report);
    json.update(mistakesJson(m_analysis));
    return json;
}

std::string ClassificationReport::text() const {
    const auto& evaluation = m_analysis.evaluation;
    const auto& report = m_analysis.report;
    std::vector<Strings> labels{{"Label", "Precision", "Recall", "F1", "AUC", "Rows"}};
    const auto& thresholds = evaluation.scores.thresholds;
    if (!thresholds.empty()) labels.front().emplace_back("Threshold");
    for (std::size_t i = 0; i < report.labels.size(); ++i) {
        const auto& each = report.labels[i];
        labels.push_back({evaluation.labels.names[i], formatMetric(each.precision), formatMetric(each.recall),
                          formatMetric(each.f1), formatMetric(each.auc), std::to_string(each.support)});
        if (!thresholds.empty()) labels.back().push_back(formatMetric(thresholds[i]));
    }
    std::vector<Strings> metrics{{"rows", std::to_string(evaluation.scores.rows())}};
    if (evaluation.scores.usesThreshold() && thresholds.empty())
        metrics.push_back({"threshold", formatMetric(evaluation.threshold)});
    for (const auto& [name, value] : report.metrics) metrics.push_back({name, formatMetric(value)});
    return formatTable(labels, 1) + "\n" + confusionText(m_analysis) + "\n" + formatTable(metrics, 1);
}

}
