#include "core/compat/deprecated.h"
#include "core/tensor/batch.h"

namespace trainyard {

using Surroundings TRAINYARD_DEPRECATED("use ShardOffsets") = ShardOffsets;
using Pooling TRAINYARD_DEPRECATED("use GradientSync") = GradientSync;

}
