#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

PreparedTask prepareRegression(const TaskSetup& setup);

}
