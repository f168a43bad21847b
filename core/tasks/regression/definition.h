#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// regression: a number for a text, or for a pair of texts.
const TaskDefinition& regressionTask();

}
