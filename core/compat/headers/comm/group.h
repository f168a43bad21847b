#include "core/cluster/launched_group.h"
