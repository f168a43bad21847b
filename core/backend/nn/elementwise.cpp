#include "core/backend/nn/elementwise.h"

namespace trainyard::backend {

Dropout DropoutLayer::nextMask(Pass& pass, const at::Tensor& input) {
    m_mask = pass.nextDropout(m_rate, pass.rowsBefore(m_rows) * input.size(1));
    return m_mask;
}

at::Tensor DropoutLayer::forward(Pass& pass, at::Tensor input) {
    return pass.kernels.dropout(input, nextMask(pass, input));
}

void DropoutLayer::backward(const Pass& pass, at::Tensor gradient, GradientSum& input) {
    input.add(masked(pass, gradient));
}

at::Tensor ActivationLayer::forward(Pass& pass, at::Tensor input) {
    const auto activated = pass.kernels.activate(input, m_activation, pass.keepForBackward);
    m_kept = activated.kept;
    return activated.output;
}

void ActivationLayer::backward(const Pass& pass, at::Tensor gradient, GradientSum& input) {
    pass.kernels.activateBackward(gradient, std::exchange(m_kept, {}), m_activation);
    input.add(std::move(gradient));
}

at::Tensor GatedActivation::forward(Pass& pass, at::Tensor input) {
    if (pass.keepForBackward) m_input = input;
    return pass.kernels.activateMlp(input, m_activation, MlpKind::Gated);
}

void GatedActivation::backward(const Pass& pass, at::Tensor gradient, GradientSum& input) {
    pass.kernels.activateMlpBackward(m_input, gradient, m_activation, MlpKind::Gated);
    input.add(std::exchange(m_input, {}));
}

}
