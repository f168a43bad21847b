#include "core/tasks/measurement.h"

namespace trainyard {

std::vector<float> calibrated(std::vector<float> logits, const Calibration& calibration) {
    const auto& [scale, shifts] = calibration;
    for (std::size_t i = 0; i < logits.size(); ++i)
        logits[i] = static_cast<float>(logits[i] * scale + (shifts.empty() ? 0 : shifts[i % shifts.size()]));
    return logits;
}

}
