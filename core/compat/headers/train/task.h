#include "core/tasks/task.h"
#include "core/train/plan.h"
