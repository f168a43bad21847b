// Checks the backend with no test framework, so that it runs wherever LibTorch does.
#include "core/backend/device.h"
#include "core/backend/kernels/cpu/gemm.h"
#include "core/backend/kernels/cpu/row_loops.h"
#include "core/backend/kernels/dropout.h"
#include "tests/backend/checks.h"
#include "tests/backend/reference_decoder.h"
#include "tests/backend/simulated_gpu/simulated_gpu.h"
#include "tests/backend/simulated_nccl.h"

#include <algorithm>
#include <cmath>
#include <iostream>

namespace trainyard::tests {

void matchesAutograd(const Case& given, double tolerance) {
    const auto learner = given.learner();
    const auto expected = referencePass(given.spec(), learner->weights(), given.batch());
    const auto result = learner->accumulate(given.batch(), 1, 0);
    if (!given.infilling) requireClose(result.logits, expected.result.logits, tolerance, "a logit");
    requireClose(learner->predict(given.batch()), expected.result.logits, 1e-4, "a predicted logit");
    require(std::fabs(result.loss - expected.result.loss) < tolerance, "the loss differs");
    requireClose(learner->gradients(), expected.gradients, tolerance);
}

// With a fixed key the loss is an ordinary function of the weights, so its slope checks the gradient. The direction
// includes autograd's gradient without dropout, so a gradient that is wrongly zero has a slope to disagree with.
void dropoutGradientMatchesFiniteDifference(const Case& given) {
    const auto learner = given.learner();
    const auto start = copyOf(learner->weights());
    learner->accumulate(given.batch(), 1, 7);
    const auto gradients = copyOf(learner->gradients());
    const auto undropped = given.encoder.isDecoder()
                               ? referenceDecoderPass(given.spec(), start, given.batch()).gradients
                               : referencePass(given.spec(), start, given.batch()).gradients;
    for (const auto& [name, withoutDropout] : undropped) {
        require(gradients.contains(name), name + " has no gradient");
        const auto gradient = toFloats(gradients.at(name));
        auto direction = toFloats(withoutDropout);
        double length = 1e-30;
        double expected = 0;
        for (std::size_t i = 0; i < direction.size(); ++i) {
            direction[i] += gradient[i];
            length = std::hypot(length, direction[i]);
            expected += direction[i] * gradient[i];
        }
        expected /= length;
        const auto lossAt = [&](double distance) {
            auto values = toFloats(start.at(name));
            for (std::size_t i = 0; i < values.size(); ++i)
                values[i] += static_cast<float>(distance * direction[i] / length);
            learner->setWeights({{name, makeTensor(withoutDropout.shape, values)}});
            return learner->accumulate(given.batch(), 1, 7).loss;
        };
        const double slope = (lossAt(0.005) - lossAt(-0.005)) / 0.01;
        learner->setWeights({{name, start.at(name)}});
        require(std::fabs(slope - expected) < 0.02 * std::fabs(expected) + 1e-4,
                "the gradient of " + name + " is " + std::to_string(expected) + ", and the slope " +
                    std::to_string(slope));
    }
}

void everyVariantMatchesAutograd(const Case& base) {
    matchesAutograd(base);
    matchesAutograd(base.withLora(0));

    Case other = base;
    other.encoder.tokenTypes = 0;
    other.encoder.taskTypes = 3;
    other.encoder.firstPosition = 2;
    other.encoder.activation = Activation::GeluTanh;
    other.encoder.headActivation = Activation::Relu;
    other.training.loss = {.labelSmoothing = 0.1, .classWeights = {0.5, 1, 2, 4}};
    matchesAutograd(other);
    other.training.loss.multiLabel = true;
    other.training.freezeEmbeddings = true;
    for (other.training.frozenLayers = 0; other.training.frozenLayers <= 3; ++other.training.frozenLayers)
        matchesAutograd(other);
}

namespace {

void trainsLike(const Case& given, const ComputeSpec& otherCompute) {
    Case other = given;
    other.compute = otherCompute;
    std::vector<NamedTensors> results;
    for (auto each : {given, other}) {
        each.training.optimizer = {.epsilon = 1e-4, .weightDecay = 0.5, .maxGradientNorm = 1};
        const auto learner = each.learner();
        for (unsigned step = 1; step <= 4; ++step) {
            learner->accumulate(each.batch(step), 1, step);
            learner->update(0.01, step);
        }
        results.push_back(copyOf(learner->weights()));
    }
    requireClose(results[0], results[1], 2e-4);
}

// Takes `steps` updates of one weight that starts at 1 and always has the gradient 2.
void stepsTo(const OptimizerSpec& optimizer, const std::string& name, int steps, float expected) {
    Case given;
    given.training.optimizer = optimizer;
    const auto learner = given.learner();
    const auto shape = learner->weights().at(name).shape;
    std::vector<float> gradient(elementCount(shape));
    gradient[0] = 2;
    learner->setWeights({{name, makeTensor(shape, std::vector<float>(gradient.size(), 1))}});
    for (int step = 1; step <= steps; ++step) {
        learner->setGradients({{name, makeTensor(shape, gradient)}});
        require(std::fabs(learner->update(0.1, step) - 2) < 1e-6, "the gradient norm is not 2");
    }
    requireClose({toFloats(learner->weights().at(name))[0]}, {expected}, 1e-5, name);
}

void optimizersFollowTheirFormulas() {
    const OptimizerSpec adamW{.weightDecay = 0.01, .maxGradientNorm = 1};
    stepsTo(adamW, "head.dense.weight", 1, 0.899F);
    stepsTo(adamW, "embeddings.token.weight", 1, 0.899F);
    stepsTo(adamW, "head.dense.bias", 1, 0.9F);
    stepsTo(adamW, "embeddings.norm.weight", 1, 0.9F);
    stepsTo({.kind = OptimizerKind::BertAdam, .epsilon = 1e-6, .weightDecay = 0.01, .maxGradientNorm = 1},
            "head.dense.weight", 1, 0.68278F);
    stepsTo({.kind = OptimizerKind::Sgd, .weightDecay = 0.5}, "head.dense.weight", 1, 1 - 0.1F * 2.5F);
    stepsTo({.kind = OptimizerKind::Sgd, .momentum = 0.9}, "head.dense.weight", 2, 1 - 0.2F - 0.38F);
}

void nonFiniteGradientChangesNothing() {
    const auto learner = Case().learner();
    const auto before = copyOf(learner->weights());
    learner->setGradients({{"head.output.bias", makeTensor({4}, {1, NAN, 1, 1})}});
    require(std::isnan(learner->update(0.1, 1)), "the norm should be NaN");
    requireClose(learner->weights(), before, 0);
}

void loraTrainsOnlyAdaptersAndHead() {
    const auto gradients = Case().withLora(0).learner()->gradients();
    require(gradients.size() == 3 * 5 * 2 + 4, "the wrong number of tensors have a gradient");
    for (const auto& [name, tensor] : gradients)
        require(name.starts_with("head.") || name.find(".lora_") != std::string::npos, name + " has a gradient");
}

void tanhKeepsItsDigits() {
    for (int power = -160; power <= 60; ++power)
        for (const float sign : {-1.0F, 1.0F}) {
            float value = sign * std::exp2(static_cast<float>(power) / 8);
            const double expected = std::tanh(static_cast<double>(value));
            backend::tanhLoop(&value, nullptr, 1);
            require(std::fabs(value / expected - 1) < 1e-6, "tanh is off at " + std::to_string(expected));
        }
}

void dropoutIsUnbiasedAndIndependent() {
    constexpr std::uint32_t count = 400'000;
    const backend::Dropout first(0.25, mixKey(1, 0));
    const backend::Dropout second(0.25, mixKey(1, 1));
    double mean = 0;
    double acrossKeys = 0;
    double acrossNeighbours = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
        mean += first.factor(i);
        acrossKeys += first.factor(i) * second.factor(i);
        acrossNeighbours += first.factor(i) * first.factor(i + 1);
    }
    for (const double sum : {mean, acrossKeys, acrossNeighbours})
        require(std::fabs(sum / count - 1) < 0.006, "the factors do not average 1");
}

// Small whole numbers are exact in bfloat16 and their sums in float32, so every kernel has to match to the last bit.
void productIsExact(const backend::GemmKernel& kernel, unsigned seed) {
    std::mt19937 random(seed);
    const auto upTo = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
    const auto rows = upTo(seed % 4 == 0 ? 3 : 130);
    const auto columns = upTo(seed % 3 == 0 ? 17 : 200);
    const auto depth = upTo(seed % 5 == 0 ? 2000 : 70);
    const auto numbers = [&](std::int64_t count) {
        std::vector<float> values(count);
        for (auto& value : values) value = static_cast<float>(upTo(17) - 9);
        return values;
    };
    const auto factorOf = [&](const std::vector<float>& values, std::int64_t lines) {
        return random() % 2 == 0 ? backend::Factor{values.data(), lines, depth, depth, 1}
                                 : backend::Factor{values.data(), lines, depth, 1, lines};
    };
    const auto leftValues = numbers(rows * depth);
    const auto rightValues = numbers(columns * depth);
    const auto bias = numbers(columns);
    const auto left = factorOf(leftValues, rows);
    const auto right = factorOf(rightValues, columns);
    auto actual = numbers(rows * (columns + 3));
    auto expected = actual;
    const auto start = random() % 3;
    const backend::Destination result{actual.data(), columns + 3, start == 1 ? bias.data() : nullptr, start == 2, 0.5F};
    for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t column = 0; column < columns; ++column) {
            auto& sum = expected[row * result.stride + column];
            if (!result.accumulates) sum = result.bias ? bias[column] : 0;
            for (std::int64_t k = 0; k < depth; ++k)
                sum += 0.5F * left.data[row * left.lineStride + k * left.depthStride] *
                       right.data[column * right.lineStride + k * right.depthStride];
        }
    }
    backend::gemm(kernel, left, right, result);
    requireClose(actual, expected, 0, "an element of product " + std::to_string(seed));
}

int runChecks(const std::string& filter) {
    const Case fused;
    const Case plain{.compute = {.threads = 2, .fusedKernels = false}};
    Checks tests{{"fused kernels match autograd", [&] { everyVariantMatchesAutograd(fused); }},
                 {"plain kernels match autograd", [&] { everyVariantMatchesAutograd(plain); }},
                 {"bfloat16 stays near autograd", [] { matchesAutograd({.compute = {.bfloat16 = true}}, 0.1); }},
                 {"gradients with dropout", [&] { dropoutGradientMatchesFiniteDifference(fused.withDropout()); }},
                 {"LoRA gradients with dropout", [&] { dropoutGradientMatchesFiniteDifference(fused.withLora(0.3)); }},
                 {"fused and plain kernels train alike", [&] { trainsLike(fused.withDropout(), plain.compute); }},
                 {"optimizers follow their formulas", optimizersFollowTheirFormulas},
                 {"a gradient that is not finite changes nothing", nonFiniteGradientChangesNothing},
                 {"LoRA trains only adapters and head", loraTrainsOnlyAdaptersAndHead},
                 {"tanh keeps its digits", tanhKeepsItsDigits},
                 {"dropout is unbiased and independent", dropoutIsUnbiasedAndIndependent}};
    Case writer = fused.withDropout();
    writer.infilling = InfillSpec{.maskToken = 7};
    tests.emplace_back("infilling gradients with dropout", [&] { dropoutGradientMatchesFiniteDifference(writer); });
    tests.emplace_back("fused and plain kernels learn to write alike", [&] { trainsLike(writer, plain.compute); });
    tests.emplace_back("fused and plain decoders train alike", [&] {
        trainsLike(fused.asGpt2().withDropout(), plain.compute);
        trainsLike(fused.asLlama().withLora(0.2).withDropout(), plain.compute);
    });
    tests.emplace_back("fused and plain ModernBERTs train alike",
                       [&] { trainsLike(fused.asModernBert().withDropout(), plain.compute); });
    addInt8Checks(tests);
    addStoredMatrixChecks(tests);
    addInfillingChecks(tests, "fused", fused.compute);
    addInfillingChecks(tests, "plain", plain.compute);
    addMemoryChecks(tests, "fused", fused.compute);
    addMemoryChecks(tests, "plain", plain.compute);
    addRankChecks(tests, "fused", fused.compute);
    for (const auto add :
         {addAttentionChecks, addBlockChecks, addDecoderChecks, addEmbedderChecks, addHeadChecks, addWindowChecks}) {
        add(tests, "fused", fused.compute);
        add(tests, "plain", plain.compute);
    }
    for (const auto& kernel : backend::gemmKernels())
        tests.emplace_back(std::string(kernel.name) + " products are exact", [&kernel] {
            for (unsigned seed = 0; seed < 150; ++seed) productIsExact(kernel, seed);
        });
    Checks skipped;
    addGpuChecks(cudaDeviceCount() > 0 && !gpuIsSimulated() ? tests : skipped, "CUDA");
    if (gpuIsSimulated()) {
        simulateNccl();
        addGpuChecks(tests, "simulated GPU");
        addStepCountChecks(tests);
    }
    for (auto* list : {&tests, &skipped})
        std::erase_if(*list, [&](const auto& check) { return check.first.find(filter) == std::string::npos; });
    for (const auto& [name, test] : skipped) std::cout << "SKIP " << name << '\n';
    int failed = 0;
    for (const auto& [name, test] : tests) {
        try {
            test();
            std::cout << "PASS " << name << '\n';
        } catch (const std::exception& error) {
            std::cout << "FAIL " << name << ": " << error.what() << '\n';
            ++failed;
        }
    }
    std::cout << std::ssize(tests) - failed << " passed, " << failed << " failed, " << skipped.size()
              << " skipped for want of a GPU\n";
    return failed == 0 && !tests.empty() ? 0 : 1;
}

}
}

// With an argument, runs only the checks whose names contain it.
int main(int argc, char** argv) { return trainyard::tests::runChecks(argc > 1 ? argv[1] : ""); }
