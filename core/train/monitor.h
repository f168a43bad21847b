#pragma once

#include "core/metrics/derived.h"

namespace trainyard {

// A metric to watch. Its name is matched once, against all metrics that the run will measure, so that it cannot
// switch to another metric when an evaluation lacks it.
struct Monitor {
    std::string name;    // as configured
    std::string metric;  // what that matched
    bool largerBetter = true;

    std::optional<double> valueIn(const Results& results) const { return valueOf(results, metric); }
};

struct MetricCatalogue {
    Strings measured;
    std::vector<DerivedMetric> derived;

    Strings names() const;
    // `key` names the setting in warnings about an inexact match, or a direction opposite to the metric's usual one.
    Monitor monitor(const std::string& key, const std::string& name, std::optional<bool> largerBetter,
                    Strings& warnings, const std::string& previousMatch = "") const;
};

}
