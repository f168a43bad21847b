#pragma once

#include "core/config/config.h"

// Turns one configuration and some values to try into the configurations of many runs.
namespace trainyard {

inline constexpr std::size_t largestSweep = 1000;

struct SweepAxis {
    std::string key;
    // "a, b, c", or a range "low..high". A range of fractions needs a random search, and is drawn on a log scale if it
    // spans a factor of ten.
    std::string values;
};

struct Sweep {
    std::vector<SweepAxis> axes;
    std::int64_t randomTrials = 0;  // 0 for the whole grid. Seeds and folds multiply them, and are not drawn
};

struct Trial {
    Config config;  // named after what it tries
    Strings assignments;
};

// From "key=values". Throws InputError.
SweepAxis parseSweepAxis(const std::string& text);
// The same seed in `base` gives the same draws. Throws InputError for any value that a setting refuses.
std::vector<Trial> trialsOf(const Config& base, const Sweep& sweep);

}
