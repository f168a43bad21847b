#include "core/backend/nn/infiller.h"

namespace trainyard::backend {

at::Tensor Infiller::encode(Pass& pass) {
    pass.upload();
    return m_encoder.forward(pass);
}

Loss Infiller::crossEntropy(Pass& pass, const TokenLoss& settings) {
    const auto hidden = m_head.transform().forward(pass, encode(pass));
    return linearCrossEntropy(pass, hidden, m_head.outputWeight(), m_head.outputBias(), settings);
}

LearntBatch Infiller::learn(Pass& pass, const LossSpec& loss, double share) {
    const auto [losses, gradient] =
        crossEntropy(pass, {.smoothing = static_cast<float>(loss.labelSmoothing),
                            .gradientScale = static_cast<float>(share / static_cast<double>(pass.batch.outputs()))});
    if (gradient.defined()) {  // there is none if the share is 0
        GradientSum outputs(m_encoder.learns());
        m_head.transform().backward(pass, gradient, outputs);
        m_encoder.backward(pass, outputs.take());
    }
    return {.loss = losses.mean(at::kDouble)};
}

}
