#include "core/comm/failure.h"
