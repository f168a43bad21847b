#include "core/tasks/regression/report.h"

#include "core/base/numbers.h"
#include "core/base/terminal_text.h"
#include "core/store/events.h"
#include "core/tasks/regression/predictions.h"
#include "core/tasks/regression/reading.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace trainyard {

RegressionReport::RegressionReport(std::shared_ptr<const Examples> rows, std::vector<double> predicted, Results metrics)
    : m_rows(std::move(rows)), m_predicted(std::move(predicted)), m_truth(trueValues(*m_rows)),
      m_metrics(std::move(metrics)), m_worstFirst(m_truth.size()) {
    std::iota(m_worstFirst.begin(), m_worstFirst.end(), 0);
    std::ranges::stable_sort(m_worstFirst, std::greater(), [this](std::size_t row) {
        const double error = std::fabs(errorOf(row));
        return std::isnan(error) ? HUGE_VAL : error;
    });
}

Json RegressionReport::json() const {
    constexpr std::size_t mostMistakes = 100;
    Json json{{"rows", m_truth.size()}, {"metrics", toJson(m_metrics)}, {"mistakes", Json::array()}};
    for (const auto row : m_worstFirst | std::views::take(mostMistakes)) {
        const auto& example = rows()[row];
        Json mistake{{"line", example.line}, {"text", example.text}};
        if (example.pair) mistake["text_pair"] = *example.pair;
        mistake["true"] = m_truth[row];
        mistake["predicted"] = m_predicted[row];
        json["mistakes"].push_back(std::move(mistake));
    }
    return json;
}

std::string RegressionReport::text() const {
    constexpr std::size_t mostListed = 10;
    std::vector<Strings> worst{{"Largest errors", "Line", "True", "Predicted"}};
    for (const auto row : m_worstFirst | std::views::take(mostListed)) {
        const auto& example = rows()[row];
        worst.push_back({inQuotes(example.text), std::to_string(example.line), formatScore(m_truth[row]),
                         formatScore(m_predicted[row])});
        if (example.pair) worst.push_back({"  " + inQuotes(*example.pair)});
    }
    std::vector<Strings> metrics{{"rows", std::to_string(m_truth.size())}};
    for (const auto& [name, value] : m_metrics) metrics.push_back({name, formatMetric(value)});
    return formatTable(worst, 1) + "\n" + formatTable(metrics, 1);
}

}
