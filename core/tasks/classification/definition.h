#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// single_label and multi_label: one label for a text or a pair of texts, or any number of them.
const TaskDefinition& classificationTask();

}
