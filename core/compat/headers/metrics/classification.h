#include "core/tasks/classification/metrics.h"
