#include "core/tasks/generation/pairs.h"

#include "core/compat/deprecated.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use loadDataset") Dataset loadPairDataset(const Config& config);

}
