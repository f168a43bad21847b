#pragma once

#include "core/models/label_head.h"
#include "core/tasks/task_definition.h"

namespace trainyard {

// How the name of transformers' class for such a model ends.
inline constexpr std::string_view tokenArchitecture = "ForTokenClassification";

// One linear layer over each word's first token.
LabelHead tokenHead(Strings tags);

PreparedTask prepareEntities(const TaskSetup& setup);

}
