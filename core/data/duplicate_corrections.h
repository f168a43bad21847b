#pragma once

#include "core/base/watcher.h"
#include "core/data/corrected_rows.h"

namespace trainyard {

// Rows are alike if their texts are the same apart from letter case and spacing.
struct DuplicateKinds {
    // Of like rows with the same answer, the first stays.
    bool repeats = true;
    // Of like rows with different answers, those stay whose answer someone has reviewed, or else most of them have.
    // With a tie none stays.
    bool conflicts = true;
    // A training row that is like a validation or test row goes, so that the held-out rows stay as they are.
    bool leaks = true;
};

struct DuplicateDrops {
    Corrections corrections;  // to append to those of the rows
    // The rows that they drop, by number, ascending. None is in two of these.
    std::vector<std::size_t> repeats;
    std::vector<std::size_t> conflicts;
    std::vector<std::size_t> leaks;
};

// Repeats and conflicts are looked for in all the training file, with the rows held out of it. It reads every row, so
// it is not for the GUI thread. Throws Stopped.
DuplicateDrops dropsOfDuplicates(const CorrectedRows& rows, DuplicateKinds kinds = {}, const Watcher& watcher = {});

}
