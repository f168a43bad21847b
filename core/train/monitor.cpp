#include "core/train/monitor.h"

#include <algorithm>
#include <format>

namespace trainyard {

Strings MetricCatalogue::names() const {
    auto all = measured;
    for (const auto& metric : derived) all.push_back(metric.name);
    return all;
}

Monitor MetricCatalogue::monitor(const std::string& key, const std::string& name, std::optional<bool> largerBetter,
                                 Strings& warnings, const std::string& previousMatch) const {
    const auto metric = matchMetric(name, names(), previousMatch);
    if (metric != name)
        warnings.push_back(std::format("{} is {}, which is not the name of a metric here; the closest, {}, is used",
                                       key, inQuotes(name), metric));
    const auto formula = std::ranges::find(derived, metric, &DerivedMetric::name);
    const bool natural = formula == derived.end() ? largerIsBetter(metric) : formula->largerBetter;
    if (formula == derived.end() && largerBetter == !natural)
        warnings.push_back(std::format("{} is set to prefer {} values of {}, which is the reverse of the usual", key,
                                       natural ? "smaller" : "larger", metric));
    return {.name = name, .metric = metric, .largerBetter = largerBetter.value_or(natural)};
}

}
