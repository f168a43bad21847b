#include "core/backend/nn/norm.h"

namespace trainyard::backend {
namespace {

void recordNorm(const Pass& pass, const std::string& name, const NormWeights& norm, const at::Tensor& input) {
    if (!pass.summary) return;
    pass.record(name, norm.kind == NormKind::LayerNorm ? "LayerNorm" : "RMSNorm", input.sizes(),
                {norm.gain, norm.shift});
}

}

NormWeights makeNormWeights(const Builder& builder, const std::string& name, const EncoderSpec& spec,
                            std::int64_t width) {
    const auto add = [&](const char* suffix, Role role) {
        return builder.store.add(builder.prefix + name + suffix, {width}, role, builder.trainable);
    };
    NormWeights norm{.kind = spec.block.norm, .epsilon = spec.normEpsilon, .gain = add(".weight", Role::Gain)};
    if (spec.block.norm == NormKind::LayerNorm && (spec.block.bias || spec.block.normBias))
        norm.shift = add(".bias", Role::Bias);
    return norm;
}

Norm::Norm(const Builder& builder, const std::string& name, const EncoderSpec& spec)
    : m_name(builder.prefix + name), m_weights(makeNormWeights(builder, name, spec, spec.width)) {}

at::Tensor Norm::forward(Pass& pass, at::Tensor input) { return forwardOfSum(pass, input, {}, {}); }

at::Tensor Norm::forwardOfSum(Pass& pass, at::Tensor& input, Dropout dropout, const at::Tensor& residual) {
    recordNorm(pass, m_name, m_weights, input);
    auto result = pass.kernels.addNorm(input, dropout, residual, m_weights);
    auto output = std::exchange(result.output, {});
    if (pass.keepForBackward) m_saved = std::move(result);
    return output;
}

void Norm::backward(const Pass& pass, at::Tensor gradient, GradientSum& input) {
    input.add(pass.kernels.normBackward(gradient, std::exchange(m_saved, {}), m_weights));
}

InputNorm::InputNorm(const Builder& builder, const std::string& name, const EncoderSpec& spec)
    : m_name(builder.prefix + name), m_weights(makeNormWeights(builder, name, spec, spec.width)) {}

at::Tensor InputNorm::forward(const Pass& pass, const at::Tensor& input) const {
    recordNorm(pass, m_name, m_weights, input);
    return normalized(pass, input, m_weights);
}

void InputNorm::backward(const Pass& pass, const at::Tensor& gradient, const at::Tensor& input,
                         const at::Tensor& ofInput) const {
    pass.kernels.normalizeBackward(ofInput, gradient, input, m_weights, /*accumulates=*/true);
}

at::Tensor normalized(const Pass& pass, const at::Tensor& input, const NormWeights& norm) {
    auto output = input.new_empty(input.sizes());
    pass.kernels.normalize(output, input, norm);
    return output;
}

}
