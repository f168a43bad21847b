#include "core/tensor/tuples.h"
#include "tests/backend/checks.h"
#include "tests/backend/thread_group.h"

namespace trainyard::tests {
namespace {

NamedTensors weightsAfterTraining(Case given, Peers& peers, bool gpuOfItsOwn) {
    given.training.optimizer = {.epsilon = 1e-4, .weightDecay = 0.5, .maxGradientNorm = 1};
    const auto learner = given.learner();
    if (peers.size() > 1 || gpuOfItsOwn) learner->join(peers, gpuOfItsOwn);
    const auto outputsOf = [](const Batch& batch) {
        return static_cast<double>(batch.tuples.empty() ? batch.targetRows() : trainingRowsOf(batch));
    };
    for (unsigned step = 1; step <= 3; ++step) {
        unsigned seed = 3 * step;
        for (const auto gradientSync : {GradientSync::None, GradientSync::OnFirstRank, GradientSync::OnAllRanks}) {
            const auto whole = given.batch(++seed);
            const auto rows = trainingRowsOf(whole);
            auto part =
                partOfTrainingRows(whole, rows * peers.rank() / peers.size(), rows * (peers.rank() + 1) / peers.size());
            part.gradientSync = gradientSync;
            learner->accumulate(part, outputsOf(part) / outputsOf(whole) / 3, seed);
        }
        learner->update(0.01, step);
    }
    return copyOf(learner->weights());
}

std::vector<NamedTensors> trainedByRanks(const Case& given, int ranks, bool gpuOfItsOwn = false) {
    return ThreadGroup::run(ranks, [&](Group& group) { return weightsAfterTraining(given, group, gpuOfItsOwn); });
}

// Seven ranks are more than a batch has rows.
void ranksMatchOneProcess(const Case& given, bool gpuOfItsOwn = false) {
    const auto expected = trainedByRanks(given, 1).front();
    for (const int ranks : {2, 7}) {
        const auto results = trainedByRanks(given, ranks, gpuOfItsOwn);
        requireClose(results.front(), expected, 2e-4);
        for (const auto& other : results)
            requireClose(other, results.front(), given.compute.device == "cpu" ? 0 : 1e-6);
    }
}

}

void addRankChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    auto given = Case{.compute = compute}.withDropoutByIndex();
    given.compute.threads = 1;
    checks.emplace_back(way + " ranks match one process", [given]() mutable {
        ranksMatchOneProcess(given);
        ranksMatchOneProcess(given.withLoraDroppingByIndex());
        ranksMatchOneProcess(given.withTokenHead());
        ranksMatchOneProcess(given.withAllBlockOptions().withTokenHead());
        ranksMatchOneProcess(given.withMeanReadout().withSquaredError());
        ranksMatchOneProcess(given.asGpt2());
        ranksMatchOneProcess(given.asLlama().withLoraDroppingByIndex());
        given.infilling = InfillSpec{.maskToken = 7};
        ranksMatchOneProcess(given);
    });
    checks.emplace_back(way + " embedder: ranks gather their negatives and match one process", [given] {
        auto embedder = given.asEmbedder({.dense = {{.outputs = 20}}});
        embedder.training.loss.matryoshkaSizes = {20, 8};
        ranksMatchOneProcess(embedder);
        embedder = given.asEmbedder({.pooling = {PoolingMode::First}}, LossKind::CoSent);
        embedder.training.tokensAtOnce = 20;
        ranksMatchOneProcess(embedder);
    });
    auto contrastive = given;
    contrastive.training.loss.contrastiveWeight = 1;
    checks.emplace_back(way + " ranks share a contrastive loss", [contrastive] { ranksMatchOneProcess(contrastive); });
    if (way == "simulated GPU")
        checks.emplace_back(way + " ranks that sum on their GPUs match one process", [given, contrastive] {
            for (const auto& each : {contrastive, given.asEmbedder({}), given.asGpt2()})
                ranksMatchOneProcess(each, true);
        });
    if (way != "CUDA") return;
    // NCCL wants a GPU for each rank, and there may be only one.
    checks.emplace_back(way + " gradient sync through NCCL keeps a lone rank's gradients", [given] {
        for (const auto& each : {given, given.asEmbedder({})})
            requireClose(trainedByRanks(each, 1, true).front(), trainedByRanks(each, 1).front(), 2e-4);
    });
}

}
