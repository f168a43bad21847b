#include "core/tasks/classification/scoring.h"
