#pragma once

#include "core/metrics/results.h"

#include <functional>

namespace trainyard {

// A metric worked out from the others: a user's formula, or any function in C++.
struct DerivedMetric {
    std::string name;
    std::function<std::optional<double>(const Results&)> compute;  // nothing if the results don't allow it
    bool largerBetter = true;
};

// Formulas may use the `measured` metrics and earlier formulas. Each one's direction is the way that it moves
// when all that it uses improves. Throws InputError.
std::vector<DerivedMetric> compileFormulas(const std::vector<std::pair<std::string, std::string>>& formulas,
                                           const Strings& measured);

void addDerived(Results& results, const std::vector<DerivedMetric>& metrics);

}
