#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"

namespace trainyard {

// As holdOut, with the run's fraction, but rows with the same text stay on one side. Warns if that cannot be done.
// With data.fold, it takes that fold in place of a fraction.
Examples holdOutForValidation(Examples& rows, std::size_t labels, const Config& config, Strings& warnings);
// The same for rows with no labels, of which those in one group stay on one side.
Examples holdOutGroups(Examples& rows, const std::vector<std::uint64_t>& groupOfRow, const Config& config,
                       Strings& warnings);

}
