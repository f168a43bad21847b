#include "core/tasks/classification/analysis.h"
