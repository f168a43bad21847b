#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace trainyard {

inline constexpr std::int64_t hashedWordsWidth = 256;

// A vector that needs no model: the text's words and their letter trigrams, each added at a place that its hash gives.
// Texts come out alike as far as they are spelt alike.
std::vector<float> hashedWordsOf(std::string_view text);

}
