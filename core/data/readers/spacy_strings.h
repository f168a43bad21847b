#pragma once

#include <cstdint>
#include <string_view>

namespace trainyard {

// The number that stands for a word or a label in spaCy's files.
std::uint64_t spacyIdOf(std::string_view text);

}
