#pragma once

#include "core/base/strings.h"

namespace trainyard {

// Named values, in order. NaN means that a metric is undefined for these rows.
using Results = std::vector<std::pair<std::string, double>>;

std::optional<double> valueOf(const Results& results, std::string_view name);
// Replaces the values of the same names and appends the others, each with `prefix` before its name.
void mergeResults(Results& into, const Results& from, const std::string& prefix = "");
Strings namesOf(const Results& results);
// Down for losses, errors and perplexity, up for scores.
bool largerIsBetter(std::string_view metric);
// The name itself; else the previous match; else the earliest name with the longest stretch in common.
std::string matchMetric(const std::string& wanted, const Strings& names, const std::string& previous = "");

}
