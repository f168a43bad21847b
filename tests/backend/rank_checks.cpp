#include "core/tensor/tuples.h"
#include "tests/backend/checks.h"

#include <barrier>
#include <future>

namespace trainyard::tests {
namespace {

struct Exchange {
    explicit Exchange(int ranks) : barrier(ranks), bytes(ranks) {}

    std::barrier<> barrier;
    std::vector<std::string> bytes;
};

// Ranks that are threads.
class ThreadPeers final : public Peers {
public:
    ThreadPeers(Exchange& exchange, int rank) : m_exchange(exchange), m_rank(rank) {}

    int rank() const override { return m_rank; }
    int size() const override { return static_cast<int>(m_exchange.bytes.size()); }

    void sum(std::span<float> values) override {
        const auto parts = gather({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
        std::ranges::fill(values, 0);
        for (const auto& part : parts)
            for (std::size_t i = 0; i < values.size(); ++i) values[i] += reinterpret_cast<const float*>(part.data())[i];
    }

    std::vector<std::string> gather(const std::string& bytes) override {
        m_exchange.bytes[m_rank] = bytes;
        m_exchange.barrier.arrive_and_wait();
        auto all = m_exchange.bytes;
        m_exchange.barrier.arrive_and_wait();
        return all;
    }

private:
    Exchange& m_exchange;
    int m_rank;
};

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
    Exchange exchange(ranks);
    std::vector<std::future<NamedTensors>> running(ranks);
    for (int rank = 0; rank < ranks; ++rank)
        running[rank] = std::async(std::launch::async, [&, rank] {
            ThreadPeers peers(exchange, rank);
            return weightsAfterTraining(given, peers, gpuOfItsOwn);
        });
    std::vector<NamedTensors> results(ranks);
    std::ranges::transform(running, results.begin(), &std::future<NamedTensors>::get);
    return results;
}

// Seven ranks are more than a batch has rows.
void ranksMatchOneProcess(const Case& given) {
    const auto expected = trainedByRanks(given, 1).front();
    for (const int ranks : {2, 7}) {
        const auto results = trainedByRanks(given, ranks);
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
    if (way != "CUDA") return;
    // NCCL wants a GPU for each rank, and there may be only one.
    checks.emplace_back(way + " gradient sync through NCCL keeps a lone rank's gradients", [given] {
        requireClose(trainedByRanks(given, 1, true).front(), trainedByRanks(given, 1).front(), 2e-4);
    });
}

}
