#include "core/backend/kernels/cpu/int8_matrix.h"
#include "tests/backend/checks.h"

namespace trainyard::tests {
namespace {

// Whole numbers up to 127 with one at the limit, times a power of two for each row. Rounding then loses nothing.
std::vector<float> rowsThatRoundExactly(std::int64_t rows, std::int64_t width, std::mt19937& random) {
    std::vector<float> values;
    for (std::int64_t row = 0; row < rows; ++row) {
        const auto scale = std::exp2(static_cast<float>(random() % 3));
        const auto kind = random() % 4;
        const auto limitAt = static_cast<std::int64_t>(random() % width);
        for (std::int64_t i = 0; i < width; ++i) {
            // Rows that are all at the limit would saturate an instruction that sums in 16 bits.
            const int step = kind == 0 ? 127 : i == limitAt ? -127 : static_cast<int>(random() % 255) - 127;
            values.push_back(scale * static_cast<float>(step));
        }
    }
    return values;
}

void int8ProductIsExact(const backend::Int8Kernel& kernel, unsigned seed) {
    std::mt19937 random(seed);
    const auto upTo = [&](unsigned most) { return static_cast<std::int64_t>(1 + random() % most); };
    const auto rows = upTo(seed % 10 == 0 ? 500 : 20);
    const auto inputs = upTo(90);
    const auto outputs = upTo(150);
    const auto input = rowsThatRoundExactly(rows, inputs, random);
    const auto weights = rowsThatRoundExactly(outputs, inputs, random);
    const auto biases = rowsThatRoundExactly(1, outputs, random);
    const bool hasBiases = seed % 2 == 0;

    std::vector<float> expected;
    for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t output = 0; output < outputs; ++output) {
            double sum = hasBiases ? biases[output] : 0;
            for (std::int64_t i = 0; i < inputs; ++i) sum += input[row * inputs + i] * weights[output * inputs + i];
            expected.push_back(static_cast<float>(sum));
        }
    }
    expected.push_back(-1);  // nothing may be written past the end
    std::vector<float> result(expected.size(), -1);
    backend::Int8Matrix(kernel, weights.data(), hasBiases ? biases.data() : nullptr, outputs, inputs)
        .multiply(input.data(), rows, result.data());
    requireClose(result, expected, 0, "an int8 product");
}

void int8RoundsToTheNearestAndKeepsNan(const backend::Int8Kernel& kernel) {
    const std::vector<float> weights{0, 0, 127, 127, 1.4F, -1.6F};
    const std::vector<float> input{127, 9.6F, -3.4F, 0, 0, 0, 1, NAN, 1};
    std::vector<float> result(6);
    backend::Int8Matrix(kernel, weights.data(), nullptr, 2, 3).multiply(input.data(), 3, result.data());
    require(std::isnan(result[4]) && std::isnan(result[5]), "a NaN is lost");
    result.resize(4);
    requireClose(result, {-3 * 127, 127 * 127 + 10 + 6, 0, 0}, 0, "a rounded product");
}

void int8StaysNearFloat32(const Case& given) {
    auto spec = given.spec();
    spec.training.reset();
    const auto batch = given.batch();
    const auto exact = makeLearner(spec, randomWeights)->predict(batch);
    spec.compute.int8 = true;
    const auto learner = makeLearner(spec, randomWeights);
    const auto rounded = learner->predict(batch);
    require(rounded != exact, "nothing is rounded");
    requireClose(rounded, exact, 0.1, "a logit in int8");
    const auto alone = learner->predict(partOf(batch, 0, 1));
    requireClose(alone, {rounded.begin(), rounded.begin() + std::ssize(alone)}, 1e-5, "the logit of a row by itself");
}

}

void addInt8Checks(Checks& checks) {
    for (const auto& kernel : backend::int8Kernels())
        checks.emplace_back(std::string(kernel.name) + " int8 products are exact", [&kernel] {
            for (unsigned seed = 0; seed < 100; ++seed) int8ProductIsExact(kernel, seed);
            int8RoundsToTheNearestAndKeepsNan(kernel);
        });
    checks.emplace_back("int8 stays near float32", [] {
        for (const auto& each : {Case(), Case().withTokenHead(), Case().asModernBert(), Case().asMpnet()})
            int8StaysNearFloat32(each);
    });
}

}
