#include "core/comm/sharing.h"
