#include "core/backend/kernels/aten/dropout_factors.h"
#include "core/backend/kernels/frozen_matrix.h"
#include "core/backend/kernels/kernels.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/ones_like.h>

#include <cmath>

namespace trainyard::backend {

void Kernels::multiply(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right,
                       const Product& product, bool bfloat16) const {
    if (product.bias.defined()) target.copy_(product.bias);
    const bool adds = product.accumulates || product.bias.defined();
    if (!bfloat16) {
        target.addmm_(left, right, adds ? 1 : 0, product.scale);
        return;
    }
    if (!adds) target.zero_();
    target.add_(left.to(at::kBFloat16).mm(right.to(at::kBFloat16)), product.scale);
}

at::Tensor Kernels::asFactor(const at::Tensor& matrix, std::int64_t columns) const {
    return matrixAsFloats(matrix, columns);
}

void Kernels::sumProducts(const at::Tensor& target, std::span<const ProductSum> sums, const Product& product,
                          Arithmetic arithmetic) const {
    std::int64_t first = 0;
    for (const auto& sum : sums) {
        const auto columns = sums.size() == 1 ? target.size(1) : sum.front().matrix.size(0);
        auto own = product;
        if (own.bias.defined()) own.bias = own.bias.narrow(0, first, columns);
        for (const auto& [left, matrix, transposed] : sum) {
            const auto right = transposed ? asFactor(matrix, left.size(1)).t() : asFactor(matrix, columns);
            multiply(target.narrow(1, first, columns), left, right, own, arithmetic.bfloat16);
            own = {.accumulates = true, .scale = product.scale};
        }
        first += columns;
    }
}

void Kernels::addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const { target.add_(matrix.sum(0)); }

void Kernels::addRows(const at::Tensor& target, const at::Tensor& index, const at::Tensor& rows) const {
    if (target.is_cpu())
        target.index_add_(0, index, rows);
    else  // on a GPU, index_add_ sums in a different order each time
        target.index_put_(c10::List<std::optional<at::Tensor>>({index}), rows, true);
}

at::Tensor Kernels::lookUp(const at::Tensor& table, const at::Tensor& index, std::int64_t width,
                           const at::Tensor& sum) const {
    const auto rows = matrixAsFloats(table.index_select(0, index), width);
    return sum.defined() ? sum.add_(rows) : rows;
}

at::Tensor Kernels::dropout(const at::Tensor& input, Dropout dropout) const {
    if (!dropout.active()) return input;
    const auto indices = at::arange(input.numel(), input.options().dtype(at::kLong)).view(input.sizes());
    return input * dropoutFactors(indices, dropout);
}

void Kernels::addResidual(at::Tensor& input, Dropout dropout, const at::Tensor& residual) const {
    input = this->dropout(input, dropout).add_(residual);
}

Normalized Kernels::addNorm(at::Tensor& input, Dropout dropout, const at::Tensor& residual,
                            const NormWeights& norm) const {
    auto sum = Kernels::dropout(input, dropout);
    if (residual.defined()) sum = sum + residual;
    const auto centred = norm.kind == NormKind::LayerNorm ? sum - sum.mean(1, true) : sum;
    const auto inverseDeviation = (centred.square().mean(1, true) + norm.epsilon).rsqrt();
    const auto normalized = centred * inverseDeviation;
    const auto& shift = norm.shift.value;
    return {shift.defined() ? shift.addcmul(normalized, norm.gain.value) : normalized * norm.gain.value, normalized,
            inverseDeviation};
}

at::Tensor Kernels::normBackward(at::Tensor& gradient, const Normalized& saved, const NormWeights& norm) const {
    if (norm.gain.trainable()) norm.gain.gradient.add_((gradient * saved.normalized).sum(0));
    if (norm.shift.trainable()) norm.shift.gradient.add_(gradient.sum(0));
    const auto scaled = gradient * norm.gain.value;
    const auto slope = (scaled * saved.normalized).mean(1, true);
    const auto centred = norm.kind == NormKind::LayerNorm ? scaled - scaled.mean(1, true) : scaled;
    return (centred - saved.normalized * slope) * saved.inverseDeviation;
}

void Kernels::normalize(const at::Tensor& target, const at::Tensor& input, const NormWeights& norm) const {
    auto stretches = input.reshape({-1, norm.gain.value.size(0)});
    target.copy_(addNorm(stretches, {}, {}, norm).output.view(input.sizes()));
}

void Kernels::normalizeBackward(const at::Tensor& target, const at::Tensor& gradient, const at::Tensor& input,
                                const NormWeights& norm, bool accumulates) const {
    auto stretches = input.reshape({-1, norm.gain.value.size(0)});
    auto ofOutput = gradient.reshape(stretches.sizes());
    const auto ofInput = normBackward(ofOutput, addNorm(stretches, {}, {}, norm), norm).view(input.sizes());
    accumulates ? target.add_(ofInput) : target.copy_(ofInput);
}

at::Tensor Kernels::activateMlp(const at::Tensor& input, Activation activation, MlpKind kind) const {
    auto halves = input.chunk(kind == MlpKind::Gated ? 2 : 1, 1);
    const auto output = Kernels::activate(halves[0], activation, false).output;
    return (kind == MlpKind::Gated ? output * halves[1] : output).contiguous();
}

void Kernels::activateMlpBackward(const at::Tensor& input, const at::Tensor& gradient, Activation activation,
                                  MlpKind kind) const {
    auto halves = input.chunk(kind == MlpKind::Gated ? 2 : 1, 1);
    const auto [output, slope] = Kernels::activate(halves[0], activation, true);
    halves[0].copy_(gradient * slope);
    if (kind == MlpKind::Plain) return;
    halves[0].mul_(halves[1]);
    halves[1].copy_(gradient * output);
}

Activated Kernels::activate(at::Tensor& input, Activation activation, bool forBackward) const {
    if (activation == Activation::Relu) return {input.relu(), forBackward ? input.gt(0).to(at::kFloat) : at::Tensor()};
    if (activation == Activation::Tanh) {
        const auto output = input.tanh();
        return {output, forBackward ? 1 - output.square() : at::Tensor()};
    }
    if (activation == Activation::Silu) {
        const auto sigmoid = input.sigmoid();
        const auto output = input * sigmoid;
        return {output, forBackward ? sigmoid + output * (1 - sigmoid) : at::Tensor()};
    }
    const char* form = activation == Activation::GeluTanh ? "tanh" : "none";
    return {at::gelu(input, form), forBackward ? at::gelu_backward(at::ones_like(input), input, form) : at::Tensor()};
}

void Kernels::activateBackward(at::Tensor& gradient, const at::Tensor& kept, Activation /*activation*/) const {
    gradient.mul_(kept);
}

void Kernels::rotate(const at::Tensor& rows, const at::Tensor& cosines, const at::Tensor& sines) const {
    const auto half = cosines.size(1);
    const auto halves = rows.unflatten(1, {rows.size(1) / (2 * half), 2, half}).unbind(2);
    const auto cosine = cosines.unsqueeze(1);
    const auto sine = sines.unsqueeze(1);
    const auto first = halves[0] * cosine - halves[1] * sine;
    halves[1].mul_(cosine).addcmul_(halves[0], sine);
    halves[0].copy_(first);
}

at::Tensor Kernels::crossEntropy(at::Tensor& logits, const at::Tensor& answers, const TokenLoss& loss) const {
    const auto logProbabilities = logits.log_softmax(1);
    const auto targets = logits.fill_(0).scatter_(1, answers.unsqueeze(1), 1 - loss.smoothing);
    targets.add_(loss.smoothing / static_cast<float>(logits.size(1)));
    auto losses = -(targets * logProbabilities).sum(1);
    if (loss.gradientScale != 0) logits = (logProbabilities.exp() - targets) * loss.gradientScale;
    return losses;
}

at::Tensor Kernels::squaredNorm(const at::Tensor& tensor, UsedRows /*used*/) const {
    return tensor.square().sum(at::kDouble);
}

void Kernels::adam(const AdamStep& step, const Weight& weight, const at::Tensor& mean, const at::Tensor& variance,
                   UsedRows /*used*/) const {
    const auto& gradient = weight.gradient.mul_(step.gradientScale);
    mean.mul_(step.beta1).add_(gradient, step.oneMinusBeta1);
    variance.mul_(step.beta2).addcmul_(gradient, gradient, step.oneMinusBeta2);
    const auto deviation = variance.sqrt().mul_(step.deviationScale).add_(step.epsilon);
    weight.value.mul_(step.decayFactor).addcdiv_(mean, deviation, -step.stepSize);
    gradient.zero_();
}

}
