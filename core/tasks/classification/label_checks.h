#pragma once

#include "core/data/dataset.h"

#include <set>

// Looks for labels that no user would mean. Each warning names the setting that settles it.
namespace trainyard {

// `seen` has the labels as the training file spells them.
void warnOfCountingFromOne(const std::set<std::string>& seen, Dataset& dataset);
// Call it before any rows are held out. Throws InputError if the labels are sentences that nothing asked for.
void checkLabelsAreLikely(const Config& config, Dataset& dataset);
void warnOfRareLabels(Dataset& dataset);
// What reading a data set says of its labels' names and of how many rows they have.
Strings warningsOfLabels(const Dataset& dataset);

}
