#include "core/backend/kernels/gpu/gpu_kernels.h"

#include "core/backend/kernels/gpu/flash_attention.h"
#include "core/backend/kernels/gpu/repeatability.h"

#include <ATen/ScalarOps.h>
#include <ATen/ops/_fused_rms_norm.h>
#include <ATen/ops/_fused_rms_norm_backward.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/embedding_dense_backward.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/native_dropout.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/tanh_backward.h>
#include <ATen/ops/threshold_backward.h>

namespace trainyard::backend {
namespace {

const char* geluForm(Activation activation) { return activation == Activation::GeluTanh ? "tanh" : "none"; }

at::Tensor activationOf(const at::Tensor& input, Activation activation) {
    if (activation == Activation::Relu) return input.relu();
    if (activation == Activation::Tanh) return input.tanh();
    return activation == Activation::Silu ? at::silu(input) : at::gelu(input, geluForm(activation));
}

at::Tensor activationGradient(const at::Tensor& gradient, const at::Tensor& input, Activation activation) {
    if (activation == Activation::Relu) return at::threshold_backward(gradient, input, 0);
    if (activation == Activation::Tanh) return at::tanh_backward(gradient, input.tanh());
    return activation == Activation::Silu ? at::silu_backward(gradient, input)
                                          : at::gelu_backward(gradient, input, geluForm(activation));
}

Projections inFloat32(const Projections& inputs) {
    return {inputs.query.to(at::kFloat), inputs.key.to(at::kFloat), inputs.value.to(at::kFloat)};
}

class GpuKernels final : public Kernels {
public:
    explicit GpuKernels(RoundedWeights& rounded) : m_rounded(rounded) {}

    at::ScalarType activationType(bool bfloat16) const override { return bfloat16 ? at::kBFloat16 : at::kFloat; }
    bool dropsByIndex() const override { return false; }

    void multiply(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right, const Product& product,
                  bool /*bfloat16*/) const override {
        const auto factor = typedLike(left, right);
        auto result = target;
        if (target.scalar_type() != left.scalar_type()) {  // a parameter's gradient
            TORCH_INTERNAL_ASSERT(product.accumulates);
            target.add_(left.mm(factor), product.scale);
        } else if (product.bias.defined()) {
            at::addmm_out(result, typedLike(left, product.bias), left, factor, 1, product.scale);
        } else {
            target.addmm_(left, factor, product.accumulates ? 1 : 0, product.scale);
        }
    }

    void addColumnSums(const at::Tensor& target, const at::Tensor& matrix) const override {
        target.add_(matrix.sum(0, /*keepdim=*/false, at::kFloat));
    }

    // Unlike an indexed write, this shares out the many rows that go to one place, such as those of a token type.
    void addRows(const at::Tensor& target, const at::Tensor& index, const at::Tensor& rows) const override {
        const DeterministicAlgorithms deterministic;
        target.add_(at::embedding_dense_backward(rows, index, target.size(0), /*padding_idx=*/-1,
                                                 /*scale_grad_by_freq=*/false));
    }

    at::Tensor dropout(const at::Tensor& input, Dropout dropout) const override {
        if (!dropout.active()) return input;
        // Which elements the kernel drops also depends on how they lie in memory.
        const auto dense =
            input.is_contiguous() && input.storage_offset() == 0 ? input : input.clone(at::MemoryFormat::Contiguous);
        const SeededGenerator seeded(input.device(), dropout);
        return std::get<0>(at::native_dropout(dense, dropout.rate(), /*train=*/true));
    }

    Normalized addNorm(at::Tensor& input, Dropout mask, const at::Tensor& residual,
                       const NormWeights& norm) const override {
        Normalized result{.input = dropout(input, mask)};
        if (residual.defined()) result.input.add_(residual);
        const auto gain = typedLike(input, norm.gain.value);
        if (norm.kind == NormKind::RmsNorm)
            std::tie(result.output, result.inverseDeviation) =
                at::_fused_rms_norm(result.input, gain.sizes(), gain, norm.epsilon);
        else
            std::tie(result.output, result.mean, result.inverseDeviation) = at::native_layer_norm(
                result.input, gain.sizes(), gain, typedLike(input, norm.shift.value), norm.epsilon);
        return result;
    }

    at::Tensor normBackward(at::Tensor& gradient, const Normalized& saved, const NormWeights& norm) const override {
        const auto gain = typedLike(gradient, norm.gain.value);
        at::Tensor ofInput;
        at::Tensor ofGain;
        at::Tensor ofShift;
        if (norm.kind == NormKind::RmsNorm)
            std::tie(ofInput, ofGain) = at::_fused_rms_norm_backward(
                gradient, saved.input, gain.sizes(), saved.inverseDeviation, gain, {true, norm.gain.trainable()});
        else
            std::tie(ofInput, ofGain, ofShift) = at::native_layer_norm_backward(
                gradient, saved.input, gain.sizes(), saved.mean, saved.inverseDeviation, gain,
                typedLike(gradient, norm.shift.value), {true, norm.gain.trainable(), norm.shift.trainable()});
        if (norm.gain.trainable()) norm.gain.gradient.add_(ofGain);
        if (norm.shift.trainable()) norm.shift.gradient.add_(ofShift);
        return ofInput;
    }

    at::Tensor activateMlp(const at::Tensor& input, Activation activation, MlpKind kind) const override {
        if (kind == MlpKind::Plain) return activationOf(input, activation);
        const auto halves = input.chunk(2, 1);
        return activationOf(halves[0], activation).mul_(halves[1]);
    }

    void activateMlpBackward(const at::Tensor& input, const at::Tensor& gradient, Activation activation,
                             MlpKind kind) const override {
        if (kind == MlpKind::Plain) {
            input.copy_(activationGradient(gradient, input, activation));
            return;
        }
        auto halves = input.chunk(2, 1);
        const auto ofGate = activationGradient(gradient.mul(halves[1]), halves[0], activation);
        at::mul_out(halves[1], gradient, activationOf(halves[0], activation));
        halves[0].copy_(ofGate);
    }

    Activated activate(at::Tensor& input, Activation activation, bool forBackward) const override {
        return {.output = activationOf(input, activation), .kept = forBackward ? input : at::Tensor()};
    }

    void activateBackward(at::Tensor& gradient, const at::Tensor& kept, Activation activation) const override {
        gradient = activationGradient(gradient, kept, activation);
    }

    // What flash attention cannot compute goes to the plain form, in float32.
    Attended attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout,
                    const DistanceBias& bias) const override {
        if (const auto flash = FlashAttention::of(inputs, layout, bias)) return flash->forward(dropout);
        return {Kernels::attend(inFloat32(inputs), layout, dropout, bias).context.to(inputs.query.scalar_type())};
    }

    void attendBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                        const AttentionLayout& layout, Dropout dropout, const DistanceBias& bias,
                        const Projections& gradients) const override {
        if (const auto flash = FlashAttention::of(inputs, layout, bias))
            flash->backward(*this, gradient, attended, dropout, gradients);
        else
            Kernels::attendBackward(gradient.to(at::kFloat), inFloat32(inputs), attended, layout, dropout, bias,
                                    gradients);
    }

    Attended attendCausally(const Projections& inputs, const CausalLayout& layout, Dropout dropout,
                            bool bfloat16) const override {
        if (const auto flash = FlashAttention::of(inputs, layout)) return flash->forward(dropout);
        return {Kernels::attendCausally(inFloat32(inputs), layout, dropout, bfloat16)
                    .context.to(inputs.query.scalar_type())};
    }

    void attendCausallyBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& attended,
                                const CausalLayout& layout, Dropout dropout, bool bfloat16,
                                const Projections& gradients) const override {
        if (const auto flash = FlashAttention::of(inputs, layout))
            flash->backward(*this, gradient, attended, dropout, gradients);
        else
            Kernels::attendCausallyBackward(gradient.to(at::kFloat), inFloat32(inputs), attended, layout, dropout,
                                            bfloat16, gradients);
    }

    at::Tensor attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                            const AttentionShape& shape, const at::Tensor& biases) const override {
        return Kernels::attendCached(query.to(at::kFloat), cache, seen, shape, biases).to(query.scalar_type());
    }

    at::Tensor attendWithHistory(const Projections& inputs, std::span<const History> histories, std::int64_t layer,
                                 const AttentionShape& shape, bool bfloat16) const override {
        return Kernels::attendWithHistory(inFloat32(inputs), histories, layer, shape, bfloat16)
            .to(inputs.query.scalar_type());
    }

    // It holds one float32 copy of the logits, and makes no matrix of targets.
    at::Tensor crossEntropy(at::Tensor& logits, const at::Tensor& answers, const TokenLoss& loss) const override {
        const auto places = answers.unsqueeze(1);
        const auto logProbabilities = logits.log_softmax(1, at::kFloat);
        auto losses = logProbabilities.gather(1, places).squeeze(1).mul_(loss.smoothing - 1);
        if (loss.smoothing != 0) losses.sub_(logProbabilities.mean(1), loss.smoothing);
        if (loss.gradientScale == 0) return losses;
        const auto& errors = logProbabilities.exp_();
        if (loss.smoothing != 0) errors.sub_(loss.smoothing / static_cast<float>(logits.size(1)));
        errors.scatter_(1, places, errors.gather(1, places).sub_(1 - loss.smoothing));
        at::mul_out(logits, errors, c10::scalar_to_tensor(loss.gradientScale));
        return losses;
    }

private:
    // A stored matrix is left for `multiply` to round, or to use as it is.
    at::Tensor asFactor(const at::Tensor& matrix, std::int64_t columns) const override {
        return matrix.is_floating_point() ? matrix : Kernels::asFactor(matrix, columns);
    }

    at::Tensor typedLike(const at::Tensor& input, const at::Tensor& weight) const {
        if (!weight.defined() || weight.scalar_type() == input.scalar_type()) return weight;
        return input.scalar_type() == at::kBFloat16 ? m_rounded.of(weight) : weight.to(at::kFloat);
    }

    RoundedWeights& m_rounded;
};

}

std::unique_ptr<Kernels> makeGpuKernels(RoundedWeights& rounded) { return std::make_unique<GpuKernels>(rounded); }

}
