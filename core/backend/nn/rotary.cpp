#include "core/backend/nn/rotary.h"

#include <ATen/ops/tensor.h>

#include <cmath>

namespace trainyard::backend {

Rotation::Rotation(const std::vector<std::int64_t>& positions, std::int64_t headWidth, double base, at::Device device) {
    std::vector<double> frequencies(headWidth / 2);
    for (std::size_t i = 0; i < frequencies.size(); ++i)
        frequencies[i] = std::pow(base, -2 * static_cast<double>(i) / static_cast<double>(headWidth));
    const auto angles = at::tensor(positions).to(device, at::kDouble).outer(at::tensor(frequencies).to(device));
    m_cosines = angles.cos().to(at::kFloat);
    m_sines = angles.sin().to(at::kFloat);
}

}
