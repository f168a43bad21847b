#include "core/tasks/classification/labels.h"
