#include "core/tasks/generation/pairs.h"
