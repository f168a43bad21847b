// Counts what a training step asks of a GPU, on the simulated one.
#include "core/tensor/tuples.h"
#include "tests/backend/checks.h"
#include "tests/backend/simulated_gpu/simulated_gpu.h"
#include "tests/backend/thread_group.h"

#include <iostream>

namespace trainyard::tests {
namespace {

// The first step also rounds the frozen weights, so this is of the second.
GpuActivity activityOfStep(Learner& learner, const Batch& batch) {
    for (const int step : {1, 2}) {
        takeGpuActivity();
        learner.startAccumulating(batch, 1, step);
        learner.startUpdate(1e-4, step);
    }
    return takeGpuActivity();
}

void requireNoWaiting(const GpuActivity& activity, const std::string& name) {
    require(activity.uploads == 1, name + " makes " + std::to_string(activity.uploads) + " uploads");
    require(activity.blockingCopies + activity.idleWaits == 0, name + " waits for the device");
}

void bertBaseTakesFewOperations() {
    const LearnerSpec spec{.encoder = {.vocabulary = 30522,
                                       .width = 768,
                                       .layers = 12,
                                       .heads = 12,
                                       .intermediate = 3072,
                                       .positions = 512,
                                       .tokenTypes = 2},
                           .labels = 77,
                           .training = TrainingSpec{.optimizer = {.weightDecay = 0.01, .maxGradientNorm = 1}},
                           .compute = {.device = "cuda:0", .bfloat16 = true}};
    auto activity = activityOfStep(*makeLearner(spec, noStoredWeights), randomBatch(spec, {9, 4, 7}, 1));
    std::cout << "A step of bert-base in bfloat16 is " << activity.allOperations() << " operations\n";
    require(activity.allOperations() < 700, "that is too many");
    requireNoWaiting(activity, "bert-base");
    auto& counts = activity.operations;
    require(counts["aten::_flash_attention_forward"] == 12 && counts["aten::_flash_attention_backward"] == 12,
            "not every layer uses flash attention");
    require(counts["aten::native_layer_norm"] == 25, "not every norm is fused");
    require(counts["aten::_fused_adamw_"] == 2, "AdamW should run once with weight decay, and once without");
}

void everyModelUploadsOnceAndNeverWaits(bool bfloat16) {
    const ComputeSpec compute{.device = "cuda:0", .bfloat16 = bfloat16};
    for (auto [name, given] : everyKindOfModel(compute)) {
        given = given.withDropout();
        given.training.tokensAtOnce = 40;
        given.training.recomputeActivations = !bfloat16;
        requireNoWaiting(activityOfStep(*given.learner(), given.batch()), name);
    }
    Case windowed{.training = {.loss = {.contrastiveWeight = 1}}, .compute = compute};
    auto batch = randomBatch(windowed.spec(), {30, 8}, 1);
    batch.windowOffsets = {0, 12, 30, 38};
    batch.windowPooling = WindowPooling::Max;
    requireNoWaiting(activityOfStep(*windowed.learner(), batch), "a classifier of windows");
}

// What two ranks ask of the GPU together, in their second step.
GpuActivity activityOfRanks(const Case& given, bool gpuOfItsOwn) {
    ThreadGroup::run(2, [&](Group& group) {
        const auto learner = given.learner();
        learner->join(group, gpuOfItsOwn);
        const auto whole = given.batch();
        const auto rows = trainingRowsOf(whole);
        auto part = group.leads() ? partOfTrainingRows(whole, 0, 2) : partOfTrainingRows(whole, 2, rows);
        part.gradientSync = GradientSync::OnAllRanks;
        for (const int step : {1, 2}) {
            group.gather("");
            if (group.leads()) takeGpuActivity();
            group.gather("");
            learner->startAccumulating(part, 0.5, step);
            learner->startUpdate(1e-4, step);
        }
        return 0;
    });
    return takeGpuActivity();
}

void ranksNeverWait() {
    const ComputeSpec compute{.device = "cuda:0", .bfloat16 = true, .threads = 1};
    auto models = everyKindOfModel(compute);
    models.emplace_back("contrast", Case{.training = {.loss = {.contrastiveWeight = 1}}, .compute = compute});
    for (const auto& [name, given] : models) {
        const auto own = activityOfRanks(given, true);
        require(own.blockingCopies + own.idleWaits == 0, name + " waits for the device");
        // Each uploads its batch, and may upload the numbers of the token table's rows to sum.
        require(own.uploads <= 4, name + " makes " + std::to_string(own.uploads) + " uploads");
        require(activityOfRanks(given, false).blockingCopies == 0,
                name + " holds up its backward pass to sum on the host");
    }
}

void waitingIsCounted() {
    const Case given{.compute = {.device = "cuda:0"}};
    const auto learner = given.learner();
    takeGpuActivity();
    learner->accumulate(given.batch(), 1, 0);
    learner->predict(given.batch());
    const auto activity = takeGpuActivity();
    require(activity.idleWaits == 1 && activity.blockingCopies == 1 && activity.uploads == 2, "the counts are off");
}

}

void addStepCountChecks(Checks& checks) {
    checks.emplace_back("a step of bert-base takes under 700 operations", bertBaseTakesFewOperations);
    checks.emplace_back("a step in bfloat16 uploads once and never waits",
                        [] { everyModelUploadsOnceAndNeverWaits(true); });
    checks.emplace_back("a step in float32 uploads once and never waits",
                        [] { everyModelUploadsOnceAndNeverWaits(false); });
    checks.emplace_back("a step of ranks on their own GPUs never waits", ranksNeverWait);
    checks.emplace_back("a step that waits is counted as one", waitingIsCounted);
}

}
