#include "core/tasks/classification/mistakes.h"
