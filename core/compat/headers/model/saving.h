#include "core/models/saving.h"
