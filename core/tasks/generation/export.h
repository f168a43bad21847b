#pragma once

#include "core/tasks/generation/infilling.h"
#include "core/tasks/task_export.h"

namespace trainyard {

// Both have to outlive the result.
std::shared_ptr<const TaskExport> makeGenerationExport(const Infilling& infilling, const ModelSource& model);

}
