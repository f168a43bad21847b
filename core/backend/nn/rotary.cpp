#include "core/backend/nn/rotary.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace trainyard::backend {
namespace {

// A wave that turns often within the original positions is kept, a slow one is slowed, and those between are blended.
double scaled(double frequency, const RotaryScaling& scaling) {
    if (scaling.factor == 1) return frequency;
    const double turns = static_cast<double>(scaling.originalPositions) * frequency / (2 * std::numbers::pi);
    const double kept = std::clamp(
        (turns - scaling.lowFrequencyFactor) / (scaling.highFrequencyFactor - scaling.lowFrequencyFactor), 0.0, 1.0);
    return frequency * (kept + (1 - kept) / scaling.factor);
}

}

at::Tensor rotaryFrequencies(std::int64_t headWidth, double base, const RotaryScaling& scaling, at::Device device) {
    std::vector<double> frequencies(headWidth / 2);
    for (std::size_t i = 0; i < frequencies.size(); ++i)
        frequencies[i] = scaled(std::pow(base, -2 * static_cast<double>(i) / static_cast<double>(headWidth)), scaling);
    return at::tensor(frequencies).to(device);
}

Rotation::Rotation(const at::Tensor& positions, const at::Tensor& frequencies) {
    const auto angles = positions.to(at::kDouble).outer(frequencies);
    m_cosines = angles.cos().to(at::kFloat);
    m_sines = angles.sin().to(at::kFloat);
}

}
