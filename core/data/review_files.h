#pragma once

#include "core/data/corrected_rows.h"

// Turns the tables that `audit` and `suggest` write, once someone has gone through them, into corrections.
// Errors are InputError, with the line at fault.
namespace trainyard {

struct ReviewOptions {
    DataConfig format;  // of the table
    bool allowsNewLabels = false;
};

struct ReviewedFile {
    Corrections corrections;  // to append to those of the rows
    Strings warnings;
};

// Each row of the table has a training row's `text`, its `label` and a `suggested` one, which it gets. If there is a
// column `action`, that says accept, keep or drop, and a row with none is passed over. If not, those are passed over
// whose `suspect` is false. What has been done already is not done again.
ReviewedFile correctionsFromAudit(const CorrectedRows& rows, const std::filesystem::path& file,
                                  const ReviewOptions& options = {});
// Adds each `text` with its `label`, or with `suggested` if the table has no such column.
ReviewedFile correctionsFromLabelled(const CorrectedRows& rows, const std::filesystem::path& file,
                                     const ReviewOptions& options = {});

// Throws InputError for a label that the rows do not have, since it is probably mistyped.
void checkLabelsAreKnown(const CorrectedRows& rows, const Strings& labels);

}
