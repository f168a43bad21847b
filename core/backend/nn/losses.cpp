#include "core/backend/nn/losses.h"

#include "core/tensor/decoder_memory.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tensor.h>

#include <stdexcept>

namespace trainyard::backend {
namespace {

at::Tensor smoothedTargets(const LossSpec& spec, const at::Tensor& truth, std::int64_t outcomes) {
    return truth * (1 - spec.labelSmoothing) + spec.labelSmoothing / static_cast<double>(outcomes);
}

// ATen shares even two short rows among its threads, and on a busy machine the wait for them rivals a small model's
// whole step. So a small batch goes row by row, which gives the same bits.
at::Tensor forEachRowOf(const at::Tensor& logits, at::Tensor (*operation)(const at::Tensor&)) {
    constexpr std::int64_t mostSeparateRows = 64;
    if (!logits.is_cpu() || logits.size(0) > mostSeparateRows) return operation(logits);
    auto rows = logits.split(1);
    for (auto& row : rows) row = operation(row);
    return at::cat(rows);
}

Loss softmaxCrossEntropy(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth,
                         const at::Tensor& weights) {
    const auto weighted = smoothedTargets(spec, truth, logits.size(1)) * weights;
    const auto totalWeight = (truth * weights).sum();
    const auto logProbabilities = forEachRowOf(logits, [](const at::Tensor& rows) { return rows.log_softmax(1); });
    const auto probabilities = forEachRowOf(logProbabilities, [](const at::Tensor& rows) { return rows.exp(); });
    return {-(weighted * logProbabilities).sum() / totalWeight,
            (probabilities * weighted.sum(1, true) - weighted) / totalWeight};
}

Loss binaryCrossEntropy(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth,
                        const at::Tensor& weights) {
    const auto smoothed = smoothedTargets(spec, truth, 2);
    const auto positive = smoothed * weights;
    const auto negative = 1 - smoothed;
    return {(positive * at::softplus(-logits) + negative * at::softplus(logits)).mean(),
            (negative * logits.sigmoid() - positive * (-logits).sigmoid()) / logits.numel()};
}

Loss squaredError(const at::Tensor& logits, const at::Tensor& truth) {
    const auto error = logits - truth;
    return {error.square().mean(), error * 2 / logits.numel()};
}

}

at::Tensor classWeightsOf(const LossSpec& spec, at::Device device) {
    return at::tensor(spec.classWeights.empty() ? std::vector{1.0F} : spec.classWeights).to(device);
}

Loss meanLoss(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth, const at::Tensor& classWeights) {
    if (spec.kind == LossKind::SquaredError) return squaredError(logits, truth);
    return (spec.multiLabel ? binaryCrossEntropy : softmaxCrossEntropy)(spec, logits, truth, classWeights);
}

Loss meanLoss(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth) {
    return meanLoss(spec, logits, truth, classWeightsOf(spec, logits.device()));
}

Loss linearCrossEntropy(const Pass& pass, const at::Tensor& hidden, const Weight& weight, const Weight& bias,
                        const TokenLoss& settings) {
    const auto rows = hidden.size(0);
    if (std::ssize(pass.batch.answers) != rows)
        throw std::invalid_argument("A batch needs one answer for each output row");
    const auto inputs = hidden.to(pass.activationType());
    const auto gradient = settings.gradientScale != 0 ? inputs.new_empty(inputs.sizes()) : at::Tensor();
    const auto parts = 1 + rows * weight.value.size(0) / (logitsAtOnce * (hidden.is_cpu() ? 1 : 8));
    const auto partRows = (rows + parts - 1) / parts;
    std::vector<at::Tensor> losses;
    for (std::int64_t first = 0; first < rows; first += partRows) {
        const auto part = [&](const at::Tensor& whole) { return whole.slice(0, first, first + partRows); };
        auto logits = pass.project(part(inputs), weight.value, bias.value);
        losses.push_back(pass.kernels.crossEntropy(logits, part(pass.tensors->answers), settings));
        if (!gradient.defined()) continue;
        const ProductSum ofHidden{{logits, weight.value}};
        pass.kernels.sumProducts(part(gradient), {&ofHidden, 1}, {}, pass.arithmetic());
        if (weight.trainable()) pass.addProduct(weight.gradient, logits.t(), part(inputs));
        if (bias.trainable()) pass.kernels.addColumnSums(bias.gradient, logits);
    }
    return {at::cat(losses), gradient.defined() ? gradient.to(hidden.scalar_type()) : gradient};
}

}
