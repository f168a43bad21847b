#include "core/tasks/classification/evaluation.h"
