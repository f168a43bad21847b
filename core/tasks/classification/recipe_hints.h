#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

RecipeHints classificationHints(const Config& config, const Dataset& dataset, const ModelSource& model);

}
