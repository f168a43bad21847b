#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

// How int8 prediction rounds. The kernels and the ONNX export share it, so that they compute the same.
namespace trainyard {

// A row's largest magnitude becomes this.
inline constexpr float largestInt8 = 127;
// Added to a rounded input, to make it unsigned.
inline constexpr int int8Offset = 128;
// A row of zeros is scaled as if this were its largest magnitude.
inline constexpr float leastInt8Range = 1e-30F;

// Rounds one output's weights, and returns what a step of the result stands for. That is NaN if a weight is not finite.
inline float roundToInt8(std::span<const float> weights, std::span<std::int8_t> rounded) {
    float range = leastInt8Range;
    for (const float weight : weights) {
        if (!std::isfinite(weight)) return NAN;
        range = std::max(range, std::fabs(weight));
    }
    const float scale = range / largestInt8;
    std::ranges::transform(weights, rounded.begin(),
                           [scale](float weight) { return static_cast<std::int8_t>(std::rint(weight / scale)); });
    return scale;
}

}
