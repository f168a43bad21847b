#include "core/tasks/regression/predictions.h"

#include <cmath>
#include <format>

namespace trainyard {

std::string formatScore(double value) {
    return std::fabs(value) >= 1e5 ? std::format("{:.0f}", value) : std::format("{:.6g}", value);
}

// The model computes in floats, so more digits would be noise.
Strings ScorePredictions::cells(std::size_t row) const {
    return {std::format("{}", static_cast<float>(m_scores[row]))};
}

}
