#include "core/models/weights.h"
