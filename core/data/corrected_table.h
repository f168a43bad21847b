#pragma once

#include "core/data/corrected_rows.h"
#include "core/data/table.h"

namespace trainyard {

// One of a data set's files, as a table with its header settled.
struct SourceTable {
    Table table;
    DataConfig layout;  // with the columns filled in
    // The rows that start on each of its lines, by their numbers in CorrectedRows. A row of the table that was skipped
    // has none, and one with several targets has several.
    std::map<std::int64_t, std::vector<std::size_t>> rowsByLine;

    // How many rows of that line are dropped, and how many are not.
    std::pair<std::size_t, std::size_t> droppedAndKept(std::int64_t line, const CorrectedRows& rows) const;
};

// Makes the corrections in the cells of these tables, and joins them. Each answer is written as its file writes them.
// With `addsRows`, an added row fills a row that has its text and no answer, or else goes at the end.
Table correctedTable(std::vector<SourceTable> sources, const CorrectedRows& rows, bool addsRows, Strings& warnings);

}
