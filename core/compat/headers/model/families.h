#include "core/models/families.h"
