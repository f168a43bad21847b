#include "core/tasks/generation/beam_search.h"
