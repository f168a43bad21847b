#pragma once

#include "core/base/strings.h"

#include <cstdint>

namespace trainyard {

// Shows the text as it is, on one line, also in a table's cell.
std::string markdownText(std::string_view text);
// The first row is the header. The cells are Markdown, and the columns from `firstNumber` on are aligned right.
std::string markdownTable(const std::vector<Strings>& rows, std::size_t firstNumber = SIZE_MAX);
// Whole lines of code, in a fence that they cannot close.
std::string markdownCode(std::string_view language, std::string_view lines);

}
