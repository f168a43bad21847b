#pragma once

#include "core/tensor/specs.h"

namespace trainyard {

// The bucket of a key that lies `distance` positions after its query, or before it if that is negative, as in T5 and
// MPNet. Each direction has half of the buckets: one for each near distance, then ever wider ones.
std::int64_t relativeBucket(std::int64_t distance, const BlockSpec& block);

}
