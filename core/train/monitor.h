#pragma once

#include "core/metrics/derived.h"

namespace trainyard {

// A metric to watch. It is matched once, against all that the run will measure, so that it cannot drift from one
// metric to another when some evaluation lacks it.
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
    // `key` is the setting, for the warnings: an inexact match, or a direction against the metric's own.
    Monitor monitor(const std::string& key, const std::string& name, std::optional<bool> largerBetter,
                    Strings& warnings, const std::string& previousMatch = "") const;
};

}
