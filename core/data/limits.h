#pragma once

#include "core/data/table.h"

// Each check throws InputError if a file exceeds the size limits, before reading it can exhaust memory or time.
namespace trainyard {

void checkTableSize(const std::filesystem::path& file, std::uint64_t rows, std::uint64_t columns);
// Every key becomes a column, with a cell in every row.
void checkJsonLinesSize(const std::filesystem::path& file, std::string_view text, std::uint64_t rows);
void checkCellSizes(const Table& table);

}
