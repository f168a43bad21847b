#pragma once

#include "core/base/strings.h"

namespace trainyard {

// Quoted if need be. Text that a spreadsheet would run as a formula gets an apostrophe before it.
std::string spreadsheetCell(const std::string& text, char delimiter = ',');
std::string spreadsheetLine(Strings cells, char delimiter = ',');

}
