#include "core/federation/terms.h"
