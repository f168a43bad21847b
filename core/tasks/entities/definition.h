#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// Finds names and other spans in a text, by tagging each word.
const TaskDefinition& entitiesTask();

}
