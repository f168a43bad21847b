#pragma once

#include "core/config/config.h"

namespace trainyard {

struct StepCounts {
    std::int64_t epochs = 0;  // the last may be cut short by train.max_steps
    std::int64_t batchesPerEpoch = 0;
    std::int64_t updatesPerEpoch = 0;
    std::int64_t total = 0;
    std::int64_t warmup = 0;
    std::int64_t scheduled = 0;  // the total that the schedules go by
    std::int64_t batchRows = 1;  // of all ranks together
    double evaluationsPerStep = 0;
};

StepCounts countSteps(const Config& config, std::int64_t trainingRows);

}
