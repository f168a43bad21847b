#pragma once

#include "core/store/repeats.h"

// The scores that tables of runs lead with, and the means of repeated runs as text.
namespace trainyard {

// Every name in the runs' heldOutScoresOf.
Strings scoreNamesOf(const Runs& runs);
// A few of those: each task's main score on the validation and the test rows, and then the monitors.
Strings leadingScoresOf(const Runs& runs);
Strings leadingScoresOf(const std::vector<Repeats>& all);

// "0.8712 ± 0.0043", or a dash.
std::string formatSpread(const Repeats& repeats, const std::string& score);
// A line for each, with the leading scores. Empty if there are none.
std::string repeatsText(const std::vector<Repeats>& all);

}
