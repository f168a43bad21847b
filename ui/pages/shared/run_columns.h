#pragma once

#include "core/store/workspace.h"
#include "ui/common/table_model.h"
#include "ui/pages/shared/column_chooser.h"

namespace trainyard::ui {

struct RunColumn {
    ColumnChooser::Offer offer;
    std::function<Cell(const RunSummary&)> cell;
};

// All that a table of runs can show after their names: the scores, facts about the run, and the settings. Of those,
// `differing` are usual, unless they only follow from others.
std::vector<RunColumn> runColumnsFor(const Runs& runs, const Strings& differing, bool startIsUsual);

}
