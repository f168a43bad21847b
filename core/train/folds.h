#pragma once

#include "core/train/plan.h"

namespace trainyard {

using RowNumbers = std::vector<std::int64_t>;

struct Fold {
    RowNumbers trained;
    RowNumbers heldOut;
};

// Deals these training rows out label by label, so that each is held out in one fold. Rows that the task has added
// are trained in all. Both lists are ascending.
std::vector<Fold> foldsOf(const Plan& plan, RowNumbers rows, std::int64_t count);
// The folds of train.folds, over all training rows.
std::vector<Fold> foldsOf(const Plan& plan);
// For Plan::foldOfRow: the folds that these rows have in a run without the corrections, so that two such runs differ
// only by those. Empty if there are no corrections, or if they leave a fold with no row.
RowNumbers foldsBeforeCorrections(const Plan& plan, const Dataset& dataset, const Watcher& watcher);

}
