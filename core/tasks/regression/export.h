#pragma once

#include "core/config/config.h"
#include "core/tasks/task_export.h"

namespace trainyard {

std::shared_ptr<const TaskExport> makeRegressionExport(const DataConfig& data);

}
