#pragma once

#include "core/tasks/task_definition.h"

namespace trainyard {

// Whether the answers in the training file are quantities, and not labels that happen to be numbers.
Recognition recognizeRegression(TrainingFile& file);

}
