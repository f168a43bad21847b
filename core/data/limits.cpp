#include "core/data/limits.h"

#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"

#include <format>
#include <unordered_set>

namespace trainyard {
namespace {

constexpr std::size_t mostColumns = 25'000;

}

void checkTextSize(const std::filesystem::path& file, std::uintmax_t bytes) {
    if (bytes > 2'000'000'000)  // Arrow's blocks have 32-bit sizes
        throw InputError({.file = file, .cause = "This holds over 2 GB of text", .remedy = "Save it as Parquet"});
}

void checkDocumentSize(const std::filesystem::path& file, std::uintmax_t bytes) {
    if (bytes > 300'000'000)
        throw InputError(
            {.file = file,
             .cause = "This holds over 300 MB, which is the limit for a workbook, a JSON array or a DocBin",
             .remedy = "Save it as CSV, JSON Lines or Parquet"});
}

void checkTableSize(const std::filesystem::path& file, std::uint64_t rows, std::uint64_t columns) {
    if (columns > mostColumns)
        throw InputError({.file = file, .cause = "This has over 25,000 columns", .remedy = "Keep those that you need"});
    if (const auto room = availableMemoryBytes();
        rows > room / sizeof(std::string) / std::max<std::uint64_t>(1, columns))
        throw InputError({.file = file,
                          .cause = std::format("{} of {} do not fit in the {} of memory that is free",
                                               countOf(rows, "row"), countOf(columns, "column"), formatBytes(room)),
                          .remedy = "Keep only the columns that you need, or fewer rows"});
}

void checkJsonLinesSize(const std::filesystem::path& file, std::string_view text, std::uint64_t rows) {
    if (nestsTooDeep(text)) throw InputError({.file = file, .cause = "The JSON is nested more than 64 levels deep"});
    std::unordered_set<std::string_view> keys;
    for (auto start = text.find('"'); start < text.size() && keys.size() <= mostColumns;) {
        auto end = start + 1;
        while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
        if (const auto next = text.find_first_not_of(" \t", end + 1); next < text.size() && text[next] == ':')
            keys.insert(text.substr(start, end - start));
        start = text.find('"', end + 1);
    }
    checkTableSize(file, rows, keys.size());
}

void checkCellSizes(const Table& table) {
    for (const auto& column : table.columns)
        for (std::size_t row = 0; row < table.rows(); ++row)
            if (column.cells[row].size() > largestCell)
                throw InputError({.file = table.file,
                                  .line = table.lines[row],
                                  .cause = "A cell in this row is over 10 MB",
                                  .remedy = "Cut it short: a model reads only its first few hundred words"});
}

}
