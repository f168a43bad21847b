#pragma once

#include "core/base/strings.h"

namespace trainyard {

// Replaces control characters other than line breaks, so that a user's text cannot send commands to the terminal.
std::string printable(std::string_view text);
// Columns lined up. Those from `firstNumber` on are aligned to the right.
std::string formatTable(const std::vector<Strings>& rows, std::size_t firstNumber);

}
