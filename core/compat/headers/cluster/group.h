#include "core/cluster/launched_group.h"
#include "core/comm/group.h"
#include "core/compat/deprecated.h"

namespace trainyard {

using Seat TRAINYARD_DEPRECATED("use LocalRank") = LocalRank;

}
