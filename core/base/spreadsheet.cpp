#include "core/base/spreadsheet.h"

#include "core/base/numbers.h"
#include "core/base/path_text.h"

namespace trainyard {

std::string spreadsheetCell(const std::string& text, char delimiter) {
    const bool looksLikeFormula = text.find_first_of("=+-@\t\r") == 0 && !parseNumber(text);
    auto cell = pathToText(looksLikeFormula ? "'" + text : text);
    if (cell.find_first_of({delimiter, '"', '\n', '\r'}) == std::string::npos) return cell;
    return '"' + replaced(cell, "\"", "\"\"") + '"';
}

std::string spreadsheetLine(Strings cells, char delimiter) {
    for (auto& cell : cells) cell = spreadsheetCell(cell, delimiter);
    return join(cells, {&delimiter, 1}) + "\n";
}

}
