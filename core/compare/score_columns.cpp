#include "core/compare/score_columns.h"

#include "core/base/numbers.h"
#include "core/base/terminal_text.h"
#include "core/tasks/choice.h"

#include <cmath>
#include <format>
#include <set>

namespace trainyard {
namespace {

std::string mainScoreOf(const RunSummary& run) {
    const auto scores = heldOutScoresOf(run);
    return mainMetricOf(run.setting("task"), run.info.monitor, [&](const std::string& metric) {
        return valueOf(scores, "valid_" + metric) || valueOf(scores, "test_" + metric);
    });
}

}

Strings scoreNamesOf(const Runs& runs) {
    Strings names;
    std::set<std::string> seen;
    for (const auto& run : runs)
        for (const auto& [name, value] : heldOutScoresOf(run))
            if (seen.insert(name).second) names.push_back(name);
    return names;
}

Strings leadingScoresOf(const Runs& runs) {
    constexpr std::size_t most = 4;
    auto left = scoreNamesOf(runs);
    Strings leading;
    const auto take = [&](const std::string& name) {
        if (leading.size() < most && std::erase(left, name) > 0) leading.push_back(name);
    };
    for (const auto& run : runs) {
        const auto metric = mainScoreOf(run);
        take("valid_" + metric);
        take("test_" + metric);
    }
    for (const auto& run : runs) take(run.info.monitor);
    return leading;
}

Strings leadingScoresOf(const std::vector<Repeats>& all) {
    Runs firstRuns;
    firstRuns.reserve(all.size());
    for (const auto& repeats : all) firstRuns.push_back(repeats.runs.front());
    return leadingScoresOf(firstRuns);
}

std::string formatSpread(const Repeats& repeats, const std::string& score) {
    const double mean = valueOf(repeats.mean, score).value_or(NAN);
    if (std::isnan(mean)) return "-";
    return std::format("{} ± {}", formatMetric(mean), formatMetric(valueOf(repeats.deviation, score).value_or(NAN)));
}

std::string repeatsText(const std::vector<Repeats>& all) {
    if (all.empty()) return "";
    const auto scores = leadingScoresOf(all);
    std::vector<Strings> rows{{"Mean ± standard deviation", "Over"}};
    rows.front().insert(rows.front().end(), scores.begin(), scores.end());
    for (const auto& repeats : all) {
        auto& row = rows.emplace_back(Strings{repeats.name, countOf(repeats.runs.size(), repeats.noun)});
        for (const auto& score : scores) row.push_back(formatSpread(repeats, score));
    }
    return formatTable(rows, 2);
}

}
