#pragma once

#include "core/config/config.h"

namespace trainyard {

// Joins the items of a list-valued cell. An item that is an object, or a list of mixed types, is written as JSON.
inline constexpr std::string_view listSeparator = "\x1f";

struct TableColumn {
    std::string name;  // empty without a header
    Strings cells;
    bool holdsLists = false;
    Strings classNames;  // what the numbers in it stand for, if the file says so
};

// A data file with every cell as text, and no blank rows.
struct Table {
    std::filesystem::path file;
    std::vector<TableColumn> columns;
    std::vector<std::int64_t> lines;  // where each row starts in the file; for Parquet, its number
    bool delimited = false;           // so a header, if there is one, starts out as a row
    bool hasHeader = false;
    std::optional<Problem> unevenStart;  // lines of another width were left out at the top
    Strings warnings;

    std::size_t rows() const { return lines.size(); }
    void dropFirstRows(std::size_t count);
};

// Reads by the file's extension, after any .gz. Throws InputError.
Table readTable(const std::filesystem::path& file, const DataConfig& format);
// A text file as UTF-8, with no byte order mark.
std::string readText(const std::filesystem::path& file, const std::string& encoding);
// The extension in lower case, from before any .gz.
std::string dataFormatOf(const std::filesystem::path& file);
// Whether readTable takes it.
bool isDataFile(const std::filesystem::path& file);

}
