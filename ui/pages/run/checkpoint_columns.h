#pragma once

#include "core/store/checkpoints.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

// Rank, name, the value that they are ranked by, what each is, and then every other metric.
TableOf<CheckpointInfo>::Columns checkpointColumns(const Checkpoints& ranked);

}
