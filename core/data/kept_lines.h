#pragma once

#include "core/data/corrected_table.h"

// Copies a text file less its dropped rows, so that what a table cannot hold stays as it is. Errors are InputError.
namespace trainyard {

// The JSON of each row that stays, on one line. Nothing unless the file has an object on each line, or one array of
// them, and rows are dropped only whole.
std::optional<Strings> keptJsonObjects(const SourceTable& source, const CorrectedRows& rows);

// For a file in which a row is a block of lines, perhaps with comments above it and a blank line below, as in CoNLL.
std::string keptBlocksOfLines(const SourceTable& source, const CorrectedRows& rows);

}
