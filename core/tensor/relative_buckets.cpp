#include "core/tensor/relative_buckets.h"

#include <algorithm>
#include <cmath>

namespace trainyard {

std::int64_t relativeBucket(std::int64_t distance, const BlockSpec& block) {
    const auto oneWay = block.relativeBuckets / 2;
    const auto exact = oneWay / 2;
    const auto first = distance > 0 ? oneWay : 0;
    const auto steps = std::abs(distance);
    if (steps < exact) return first + steps;
    // In float32, as the models were trained, since several distances fall right on the edge of a bucket.
    const auto range = std::log(static_cast<double>(block.relativeDistance) / static_cast<double>(exact));
    const float share = std::log(static_cast<float>(steps) / static_cast<float>(exact)) / static_cast<float>(range);
    return first + std::min(oneWay - 1, exact + static_cast<std::int64_t>(share * static_cast<float>(oneWay - exact)));
}

}
