#pragma once

#include "core/base/strings.h"

namespace trainyard {

// Named values, in order. NaN means that a metric is undefined for these rows.
using Results = std::vector<std::pair<std::string, double>>;

std::optional<double> valueOf(const Results& results, std::string_view name);
// Replaces the values of the same names and appends the others, each with `prefix` before its name.
void mergeResults(Results& into, const Results& from, const std::string& prefix = "");
Strings namesOf(const Results& results);
// False for losses, errors and perplexity; true for scores.
bool largerIsBetter(std::string_view metric);
// Returns `wanted` if it is in `names`, else `previous`, else the first name with the longest common substring.
std::string matchMetric(const std::string& wanted, const Strings& names, const std::string& previous = "");

}
