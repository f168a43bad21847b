#pragma once

#include "core/config/config.h"

namespace trainyard {

// Joins the items of a list-valued cell. An item that is an object, or a list of mixed types, is written as JSON.
inline constexpr std::string_view listSeparator = "\x1f";

// What a file says that a column's cells, or the items of its lists, are. Delimited text says nothing.
enum class CellType { Unknown, Text, Integer, Real, Boolean };

// The type of a column that has cells of both.
constexpr CellType commonType(CellType first, CellType second) {
    using enum CellType;
    if (first == Unknown || second == Unknown || first == second) return first == Unknown ? second : first;
    return (first == Integer || first == Real) && (second == Integer || second == Real) ? Real : Text;
}

struct TableColumn {
    std::string name;  // empty without a header
    Strings cells;
    bool holdsLists = false;
    Strings classNames;             // what the numbers in it stand for, if the file says so
    bool wrapsLoneAnswers = false;  // it is from an annotation tool, which writes even one label as a list
    CellType type = CellType::Unknown;
};

// A row with nothing in it.
struct BlankRow {
    std::int64_t line = 0;
    bool hasCells = true;  // false for an empty line, which is a row only in a file of one column
    bool isQuoted = false;
};

// A data file with every cell as text, and no blank rows.
struct Table {
    std::filesystem::path file;
    std::vector<TableColumn> columns;
    std::vector<std::int64_t> lines;  // where each row starts in the file; if it has no lines, its number
    bool delimited = false;           // so a header, if there is one, starts out as a row
    bool hasHeader = false;
    std::optional<Problem> unevenStart;  // lines of another width were left out at the top
    Strings warnings;
    std::vector<BlankRow> blankRows;  // only if it was read to be predicted

    std::size_t rows() const { return lines.size(); }
    void dropFirstRows(std::size_t count);
};

// Reads by the file's extension, after any .gz. It also takes a folder with a folder for each class.
// Throws InputError.
Table readTable(const std::filesystem::path& file, const DataConfig& format);
// A text file as UTF-8, with no byte order mark.
std::string readText(const std::filesystem::path& file, const std::string& encoding);
// The extension in lower case, from before any .gz.
std::string dataFormatOf(const std::filesystem::path& file);
// Those that readTable takes. It takes a file with none too.
const Strings& tableExtensions();
// Whether readTable takes it.
bool isDataFile(const std::filesystem::path& file);

}
