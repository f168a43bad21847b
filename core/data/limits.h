#pragma once

#include "core/data/table.h"

// Each check throws InputError if a file exceeds the size limits, before reading it can exhaust memory or time.
namespace trainyard {

inline constexpr std::size_t largestCell = 10'000'000;

void checkTextSize(const std::filesystem::path& file, std::uintmax_t bytes);
// For a JSON array, a workbook's XML or a DocBin, which take several times their size in memory.
void checkDocumentSize(const std::filesystem::path& file, std::uintmax_t bytes);
void checkTableSize(const std::filesystem::path& file, std::uint64_t rows, std::uint64_t columns);
// Every key becomes a column, with a cell in every row.
void checkJsonLinesSize(const std::filesystem::path& file, std::string_view text, std::uint64_t rows);
void checkCellSizes(const Table& table);

}
