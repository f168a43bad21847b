#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// Every task. The first is what data and models are taken for when no other task claims them.
const std::vector<const TaskDefinition*>& registeredTasks();

}
