#pragma once

#include "core/base/strings.h"

namespace trainyard {

// With control characters replaced, so that a user's text cannot steer the terminal. Line breaks stay.
std::string printable(std::string_view text);
// Columns lined up. Those from `firstNumber` on are aligned to the right.
std::string formatTable(const std::vector<Strings>& rows, std::size_t firstNumber);

}
