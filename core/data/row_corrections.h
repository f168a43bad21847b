#pragma once

#include "core/data/corrected_rows.h"

// The corrections for some rows that a user has picked, by their numbers. A correction cannot tell identical rows
// apart, so there is one for each set of them.
namespace trainyard {

// Rows that have this answer already, and are not dropped, need none.
Corrections relabelsOfRows(const CorrectedRows& rows, const std::vector<std::size_t>& picked, const Strings& answer);
// Where only some of several identical rows are picked, all but one of them go.
Corrections dropsOfRows(const CorrectedRows& rows, const std::vector<std::size_t>& picked);

}
