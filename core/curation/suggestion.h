#pragma once

#include "core/curation/label_guess.h"

#include <cstdint>

namespace trainyard {

// Reading more rows than these would keep a user waiting, and would hardly find better ones.
inline constexpr std::int64_t mostPoolRows = 50'000;

// A row that is worth labelling, and the model's guess for it.
struct Suggestion {
    std::int64_t row = 0;
    std::vector<int> suggested;         // ascending; one label, unless a row may have several
    double confidence = 0;              // its probability; with several labels, that of the least sure decision
    std::vector<LabelGuess> likeliest;  // up to guessesPerRow
};

}
