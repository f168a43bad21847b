#include "core/train/steps.h"

#include "core/base/numbers.h"

#include <cmath>

namespace trainyard {

namespace {

std::int64_t ernieKitTotal(const Config& config, std::int64_t rows) {
    const auto& train = config.train;
    const auto& schedule = config.schedule;
    const auto stepsOf = [&](std::int64_t epochs, std::int64_t batchSize) {
        return epochs * rows / batchSize / train.processes / train.gradientAccumulationSteps;
    };
    return stepsOf(train.epochs, train.batchSize) +
           stepsOf(schedule.distillEpochs, schedule.distillBatchSize > 0 ? schedule.distillBatchSize : train.batchSize);
}

}

StepCounts countSteps(const Config& config, std::int64_t trainingRows) {
    if (const auto rounds = config.federation.rounds; config.coordinates())
        return {.epochs = rounds, .batchesPerEpoch = 1, .updatesPerEpoch = 1, .total = rounds, .scheduled = rounds};
    const auto& train = config.train;
    StepCounts steps{.batchRows = train.batchSize * train.processes};
    steps.batchesPerEpoch = divideRoundingUp(trainingRows, steps.batchRows);
    steps.updatesPerEpoch = divideRoundingUp(steps.batchesPerEpoch, train.gradientAccumulationSteps);
    steps.total = train.epochs * steps.updatesPerEpoch;
    const bool epochsChosen = config.given("train.epochs") || train.epochs != TrainConfig().epochs;
    if (train.maxSteps > 0) steps.total = epochsChosen ? std::min(steps.total, train.maxSteps) : train.maxSteps;
    steps.epochs = divideRoundingUp(steps.total, steps.updatesPerEpoch);
    steps.scheduled = config.schedule.stepCount == "erniekit" ? ernieKitTotal(config, trainingRows) : steps.total;
    const auto perEpoch =
        train.evalEveryNBatches > 0 ? divideRoundingUp(steps.batchesPerEpoch, train.evalEveryNBatches) : 1;
    steps.evaluationsPerStep = train.evalEveryNSteps > 0
                                   ? 1 / static_cast<double>(train.evalEveryNSteps)
                                   : static_cast<double>(perEpoch) / static_cast<double>(steps.updatesPerEpoch);
    // The small addition keeps 100 * 0.29 from rounding down to 28.
    const auto share = std::floor(static_cast<double>(steps.scheduled) * config.schedule.warmupProportion + 1e-9);
    steps.warmup = config.schedule.warmupSteps > 0 ? config.schedule.warmupSteps : static_cast<std::int64_t>(share);
    return steps;
}

}
