#include "core/tasks/generation/infilling.h"
