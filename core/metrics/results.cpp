#include "core/metrics/results.h"

#include <algorithm>

namespace trainyard {
namespace {

std::ptrdiff_t longestCommonStretch(std::string_view first, std::string_view second) {
    std::ptrdiff_t longest = 0;
    for (auto i = first.begin(); i != first.end(); ++i)
        for (auto j = second.begin(); j != second.end(); ++j)
            longest = std::max(longest, std::mismatch(i, first.end(), j, second.end()).first - i);
    return longest;
}

}

std::optional<double> valueOf(const Results& results, std::string_view name) {
    const auto found = std::ranges::find(results, name, &Results::value_type::first);
    return found == results.end() ? std::nullopt : std::optional(found->second);
}

void mergeResults(Results& into, const Results& from, const std::string& prefix) {
    for (const auto& [name, value] : from) {
        const auto found = std::ranges::find(into, prefix + name, &Results::value_type::first);
        if (found == into.end())
            into.emplace_back(prefix + name, value);
        else
            found->second = value;
    }
}

Strings namesOf(const Results& results) {
    Strings names;
    for (const auto& [name, value] : results) names.push_back(name);
    return names;
}

bool largerIsBetter(std::string_view metric) {
    const auto lastWord = metric.substr(metric.rfind('_') + 1);
    return !metric.ends_with("loss") && !metric.ends_with("perplexity") && lastWord != "mae" && lastWord != "rmse" &&
           lastWord != "ece";
}

std::string matchMetric(const std::string& wanted, const Strings& names, const std::string& previous) {
    for (const auto& name : {wanted, previous})
        if (std::ranges::count(names, name) > 0) return name;
    const auto best = std::ranges::max_element(
        names, {}, [&](const std::string& name) { return longestCommonStretch(wanted, name); });
    return best == names.end() ? "" : *best;
}

}
