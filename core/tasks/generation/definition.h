#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// generation: an encoder writes a text for one or more source texts, by filling in masked tokens.
const TaskDefinition& generationTask();

}
