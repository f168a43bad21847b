#include "core/train/steps.h"

#include "core/base/numbers.h"

#include <cmath>

namespace trainyard {

StepCounts countSteps(const Config& config, std::int64_t trainingRows) {
    const auto& train = config.train;
    StepCounts steps{.batchesPerEpoch = divideRoundingUp(trainingRows, train.batchSize)};
    steps.updatesPerEpoch = divideRoundingUp(steps.batchesPerEpoch, train.gradientAccumulationSteps);
    steps.total = train.epochs * steps.updatesPerEpoch;
    const bool epochsChosen = config.given("train.epochs") || train.epochs != TrainConfig().epochs;
    if (train.maxSteps > 0) steps.total = epochsChosen ? std::min(steps.total, train.maxSteps) : train.maxSteps;
    steps.epochs = divideRoundingUp(steps.total, steps.updatesPerEpoch);
    // The small addition keeps 100 * 0.29 from rounding down to 28.
    const auto share = std::floor(static_cast<double>(steps.total) * config.schedule.warmupProportion + 1e-9);
    steps.warmup = config.schedule.warmupSteps > 0 ? config.schedule.warmupSteps : static_cast<std::int64_t>(share);
    return steps;
}

}
