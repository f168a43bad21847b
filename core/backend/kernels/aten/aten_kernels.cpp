#include "core/backend/kernels/kernels.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/tensor.h>

#include <cmath>

namespace trainyard::backend {
namespace {

// Dropout::factor for every element. ATen has no unsigned arithmetic, so it is done in 64 bits and masked.
at::Tensor dropoutFactors(const at::Tensor& like, Dropout dropout) {
    constexpr std::int64_t low32 = 0xffffffff;
    const auto folded = [](const at::Tensor& hash, int shift) {
        return hash.bitwise_xor(hash.bitwise_right_shift(shift));
    };
    const auto times = [](const at::Tensor& hash, std::uint32_t multiplier) {
        return (hash * static_cast<std::int32_t>(multiplier)).bitwise_and(low32);
    };
    auto hash = (at::arange(like.numel(), like.options().dtype(at::kLong)) + std::int64_t{dropout.offset});
    hash = times(folded(hash.bitwise_and(low32), 16), Dropout::firstMultiplier);
    hash = times(folded(hash, 15).bitwise_xor(std::int64_t{dropout.salt}), Dropout::secondMultiplier);
    return (folded(hash, 16).ge(std::int64_t{dropout.threshold}).to(at::kFloat) * dropout.scale).view(like.sizes());
}

// Moves packed rows to and from [sequences, heads, length, head width], the shape of a batched product.
class Padding {
public:
    Padding(const AttentionLayout& layout, bool forQueries, at::Device device)
        : m_sequences(layout.sequences()), m_heads(layout.heads()),
          m_length(forQueries ? layout.mostQueries() : layout.mostKeys()) {
        std::vector<std::int64_t> slots;
        for (std::int64_t s = 0; s < m_sequences; ++s)
            for (std::int64_t i = 0; i < (forQueries ? layout.queries(s) : layout.keys(s)); ++i)
                slots.push_back(s * m_length + i);
        m_slots = at::tensor(slots).to(device);
    }

    at::Tensor pad(const at::Tensor& rows) const {
        const auto padded = rows.new_zeros({m_sequences * m_length, rows.size(1)}).index_copy_(0, m_slots, rows);
        return padded.view({m_sequences, m_length, m_heads, -1}).transpose(1, 2);
    }

    at::Tensor pack(const at::Tensor& padded) const {
        return padded.transpose(1, 2).reshape({m_sequences * m_length, -1}).index_select(0, m_slots);
    }

private:
    std::int64_t m_sequences;
    std::int64_t m_heads;
    std::int64_t m_length;
    at::Tensor m_slots;
};

double scoreScale(const Projections& inputs, const AttentionLayout& layout) {
    return std::sqrt(static_cast<double>(layout.heads()) / static_cast<double>(inputs.key.size(1)));
}

// True where a query may not see a key, as [sequences, 1, queries, keys]. Padding sees the first key.
at::Tensor hiddenKeys(const AttentionLayout& layout, at::Device device) {
    std::vector<std::int64_t> bounds;
    for (std::int64_t s = 0; s < layout.sequences(); ++s) {
        for (std::int64_t i = 0; i < layout.mostQueries(); ++i) {
            const auto token =
                i < layout.queries(s) ? layout.attendingRows()[layout.firstQueryRow(s) + i] - layout.firstKeyRow(s) : 0;
            bounds.insert(bounds.end(), {layout.mask(s).prefix(token), token});
        }
    }
    const auto both = at::tensor(bounds).to(device).view({layout.sequences(), 1, -1, 2}).split(1, 3);
    const auto keys = at::arange(layout.mostKeys(), both[0].options());
    return keys.ge(both[0]).logical_and(keys.ne(both[1]));
}

}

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

void Kernels::addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const { target.add_(matrix.sum(0)); }

at::Tensor Kernels::dropout(const at::Tensor& input, Dropout dropout) const {
    return dropout.active() ? input * dropoutFactors(input, dropout) : input;
}

Normalized Kernels::addNorm(at::Tensor& input, Dropout dropout, const at::Tensor& residual, const Weight& gain,
                            const Weight& shift, double epsilon) const {
    auto sum = Kernels::dropout(input, dropout);
    if (residual.defined()) sum = sum + residual;
    const auto centred = sum - sum.mean(1, true);
    const auto inverseDeviation = (centred.square().mean(1, true) + epsilon).rsqrt();
    const auto normalized = centred * inverseDeviation;
    return {shift.value.addcmul(normalized, gain.value), normalized, inverseDeviation};
}

at::Tensor Kernels::normBackward(at::Tensor& gradient, const Normalized& saved, const Weight& gain,
                                 const Weight& shift) const {
    if (gain.trainable()) {
        gain.gradient.add_((gradient * saved.normalized).sum(0));
        shift.gradient.add_(gradient.sum(0));
    }
    const auto scaled = gradient * gain.value;
    const auto slope = (scaled * saved.normalized).mean(1, true);
    return (scaled - scaled.mean(1, true) - saved.normalized * slope) * saved.inverseDeviation;
}

Activated Kernels::activate(at::Tensor& input, Activation activation, bool withSlope) const {
    if (activation == Activation::Relu) return {input.relu(), withSlope ? input.gt(0).to(at::kFloat) : at::Tensor()};
    if (activation == Activation::Tanh) {
        const auto output = input.tanh();
        return {output, withSlope ? 1 - output.square() : at::Tensor()};
    }
    const char* form = activation == Activation::GeluTanh ? "tanh" : "none";
    return {at::gelu(input, form), withSlope ? at::gelu_backward(at::ones_like(input), input, form) : at::Tensor()};
}

Attended Kernels::attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout) const {
    const Padding queries(layout, true, inputs.key.device());
    const Padding keys(layout, false, inputs.key.device());
    const auto scores = queries.pad(inputs.query).matmul(keys.pad(inputs.key).mT()) * scoreScale(inputs, layout);
    const auto probabilities = scores.masked_fill(hiddenKeys(layout, scores.device()), -INFINITY).softmax(3);
    return {queries.pack(Kernels::dropout(probabilities, dropout).matmul(keys.pad(inputs.value))), probabilities};
}

void Kernels::attendBackward(const at::Tensor& gradient, const Projections& inputs, const at::Tensor& probabilities,
                             const AttentionLayout& layout, Dropout dropout, const Projections& gradients) const {
    const Padding queries(layout, true, gradient.device());
    const Padding keys(layout, false, gradient.device());
    const auto context = queries.pad(gradient);
    gradients.value.copy_(keys.pack(Kernels::dropout(probabilities, dropout).mT().matmul(context)));
    const auto dropped = Kernels::dropout(context.matmul(keys.pad(inputs.value).mT()), dropout);
    const auto scores = probabilities * (dropped - (dropped * probabilities).sum(3, true)) * scoreScale(inputs, layout);
    gradients.query.copy_(queries.pack(scores.matmul(keys.pad(inputs.key))));
    gradients.key.copy_(keys.pack(scores.mT().matmul(queries.pad(inputs.query))));
}

at::Tensor Kernels::attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                                 std::int64_t heads) const {
    std::int64_t longest = 0;
    for (std::int64_t i = 0; i < seen.size(); ++i) longest = std::max(longest, std::ssize(seen.of(i)));
    std::vector<std::int64_t> padded(seen.size() * longest, -1);
    for (std::int64_t i = 0; i < seen.size(); ++i) std::ranges::copy(seen.of(i), padded.begin() + i * longest);
    const auto rows = at::tensor(padded).to(query.device());
    const auto stored = cache.index_select(0, rows.clamp_min(0)).view({seen.size(), longest, 2, heads, -1}).unbind(2);
    const auto scores = (stored[0] * query.reshape({seen.size(), 1, heads, -1})).sum(3, true) /
                        std::sqrt(static_cast<double>(stored[0].size(3)));
    const auto probabilities = scores.masked_fill(rows.lt(0).view({-1, longest, 1, 1}), -INFINITY).softmax(1);
    return (probabilities * stored[1]).sum(1).flatten(1);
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
