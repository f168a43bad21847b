#pragma once

#include "core/base/json.h"
#include "core/data/table.h"

namespace trainyard {

// Builds a table from JSON objects. Every value becomes text, so a key may change its type from row to row.
class JsonRows {
public:
    explicit JsonRows(const std::filesystem::path& file) : m_table{.file = file, .hasHeader = true} {}

    // Nested objects become columns such as meta.topic. Throws InputError past the limits.
    void add(const Json& object, std::int64_t line);
    Table finish();

private:
    void addMembers(const Json& object, const std::string& prefix);
    std::size_t placeOf(const std::string& name);

    Table m_table;
    std::map<std::string, std::size_t> m_places;
    // Until the table is known to fit in memory, a column has cells only for the rows that have its key.
    std::vector<std::vector<std::size_t>> m_rowsOfCells;
};

// A value that is not a list or an object, as a cell.
std::string cellText(const Json& value);

// Python writes NaN and Infinity, which JSON lacks. NaN is pandas' missing value, so it becomes null unless the
// first release's reading is asked for. The rest become strings. Half of a surrogate pair, as in an emoji that was cut,
// becomes U+FFFD. With `keepsIds`, a whole number past 64 bits becomes a string, which keeps its digits.
std::string withoutBareWords(std::string_view json, const DataConfig& format, bool keepsIds = false);

}
