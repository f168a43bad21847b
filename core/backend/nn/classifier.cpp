#include "core/backend/nn/classifier.h"

#include "core/backend/nn/heads.h"
#include "core/backend/nn/losses.h"

#include <stdexcept>

namespace trainyard::backend {

Classifier::Classifier(ParameterStore& store, const LearnerSpec& spec)
    : m_encoder(store, spec), m_head(makeLabelHead(store, spec)) {}

at::Tensor Classifier::forward(Pass& pass) { return m_head.forward(pass, m_encoder.forward(pass)); }

BatchResult Classifier::learn(Pass& pass, const LossSpec& loss, double share) {
    const auto logits = forward(pass);
    if (pass.batch.targetRows() != logits.size(0) || std::ssize(pass.batch.targets) != logits.numel())
        throw std::invalid_argument("A batch needs one target for each logit, and targetsPerSequence if and only if "
                                    "the head reads the mean of the outputs");
    const auto [value, gradient] = meanLoss(loss, logits, pass.batch.targets);
    GradientSum outputs(m_encoder.learns());
    m_head.backward(pass, gradient.mul_(share), outputs);
    m_encoder.backward(pass, outputs.take());
    return {.loss = value.item<double>(), .logits = toFloats(exportTensor(logits))};
}

}
