#pragma once

#include "core/curation/row_list.h"

namespace trainyard {

// Duplicates are the repeats, conflicts and leaks together. Corrected are the relabelled, dropped and added rows.
enum class RowKind { All, Kept, Duplicates, Repeats, Conflicts, Leaks, Corrected, Relabelled, Dropped, Added };

struct RowQuery {
    // A row has each of these words in some text, answer or other column, in any letter case. Words between double
    // quotes have to stand together.
    std::string search;
    Strings labels;  // it has any of these
    std::optional<RowSplit> split;
    RowKind kind = RowKind::All;
    std::optional<std::size_t> sortColumn;  // a position in RowList::columns
    bool descending = false;
};

// The rows' numbers. Unless they are sorted, they are in the order of the files, but duplicates are brought together.
// A column of numbers sorts by value, any other ignores letter case, and empty cells come last. Throws Stopped.
std::vector<std::size_t> findRows(const RowList& list, const RowQuery& query, const Watcher& watcher = {});

}
