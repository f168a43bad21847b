// Times training steps of a MiniLM-shaped model: the CPU's fused kernels beside the plain ones, and each GPU.
#include "core/backend/device.h"
#include "tests/backend/random_batch.h"

#include <chrono>
#include <iostream>
#include <thread>

namespace {

double secondsPerStep(const trainyard::ComputeSpec& compute) {
    using namespace trainyard;
    constexpr unsigned warmUp = 3;
    constexpr unsigned steps = 20;
    const LearnerSpec spec{.encoder = {.vocabulary = 30522,
                                       .width = 384,
                                       .layers = 6,
                                       .heads = 12,
                                       .intermediate = 1536,
                                       .positions = 512,
                                       .tokenTypes = 2},
                           .labels = 77,
                           .training = TrainingSpec{.optimizer = {.weightDecay = 0.01, .maxGradientNorm = 1}},
                           .compute = compute};
    std::vector<int> lengths(32);
    for (int i = 0; i < 32; ++i) lengths[i] = i == 0 ? 44 : 7 + i / 2;
    const auto learner = makeLearner(spec, tests::noStoredWeights);
    auto start = std::chrono::steady_clock::now();
    for (unsigned step = 1; step <= warmUp + steps; ++step) {
        learner->accumulate(tests::randomBatch(spec, lengths, step), 1, step);
        learner->update(1e-4, step);
        if (step == warmUp) start = std::chrono::steady_clock::now();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / steps;
}

}

int main() {
    const auto threads = static_cast<int>(std::thread::hardware_concurrency());
    const double plain = secondsPerStep({.threads = threads, .fusedKernels = false});
    const auto report = [&](const std::string& name, double seconds) {
        std::cout << name << ": " << seconds * 1000 << " ms a step, " << plain / seconds << "x\n";
    };
    report("cpu, plain ATen", plain);
    report("cpu, fused", secondsPerStep({.threads = threads}));
    for (int i = 0; i < trainyard::cudaDeviceCount(); ++i) {
        const auto device = "cuda:" + std::to_string(i);
        report(device + ", plain ATen", secondsPerStep({.device = device, .threads = threads, .fusedKernels = false}));
        report(device + ", fused", secondsPerStep({.device = device, .threads = threads}));
        if (trainyard::gpuHasBfloat16(device))
            report(device + ", fused in bf16",
                   secondsPerStep({.device = device, .bfloat16 = true, .threads = threads}));
    }
}
