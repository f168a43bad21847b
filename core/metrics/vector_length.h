#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace trainyard {

inline double dotProductOf(std::span<const float> first, std::span<const float> second) {
    return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0, std::plus<>(),
                                 [](double left, double right) { return left * right; });
}

// A vector of zeros stays one.
inline void scaleToUnitLength(std::span<float> vector) {
    constexpr double shortest = 1e-12;
    const double length = std::max(shortest, std::sqrt(dotProductOf(vector, vector)));
    for (auto& value : vector) value = static_cast<float>(value / length);
}

}
