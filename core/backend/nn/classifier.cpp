#include "core/backend/nn/classifier.h"

#include "core/backend/nn/contrastive.h"
#include "core/backend/nn/losses.h"

#include <stdexcept>

namespace trainyard::backend {

Classifier::Classifier(ParameterStore& store, const LearnerSpec& spec)
    : m_encoder(store, spec), m_head(makeLabelHead(store, spec)) {}

at::Tensor Classifier::forward(Pass& pass) { return m_head.output.forward(pass, outputLayerInputs(pass)); }

BatchResult Classifier::learn(Pass& pass, const LossSpec& loss, double share) {
    const auto vectors = outputLayerInputs(pass);
    const auto logits = m_head.output.forward(pass, vectors);
    if (pass.batch.targetRows() != logits.size(0) || std::ssize(pass.batch.targets) != logits.numel())
        throw std::invalid_argument("A batch needs one target for each logit, and targetsPerSequence if and only if "
                                    "the head reads the mean of the outputs");
    const auto [value, gradient] = meanLoss(loss, logits, pass.batch.targets);
    GradientSum outputs(m_encoder.learns());
    GradientSum ofVectors(m_encoder.learns() || m_head.transform.learns());
    m_head.output.backward(pass, gradient.mul_(share), ofVectors);
    if (loss.contrastiveWeight > 0)
        ofVectors.add(contrastiveGradient(vectors, pass.batch.targets, share, pass.peers).mul_(loss.contrastiveWeight));
    m_head.transform.backward(pass, ofVectors.take(), outputs);
    m_encoder.backward(pass, outputs.take());
    return {.loss = value.item<double>(), .logits = toFloats(exportTensor(logits))};
}

}
