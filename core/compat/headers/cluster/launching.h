#include "core/session/ranks.h"
