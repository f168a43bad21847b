#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"
#include "core/tasks/task_export.h"

namespace trainyard {

// `thresholds` has one for each label. With two labels and one a row, only the last counts, and with more none does.
std::shared_ptr<const TaskExport> makeClassificationExport(const DataConfig& data, const LabelSet& labels,
                                                           std::vector<double> thresholds);

}
