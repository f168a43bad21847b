#include "core/backend/classifier.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tensor.h>

namespace trainyard::backend {
namespace {

Builder headBuilder(ParameterStore& store, const LearnerSpec& spec) {
    return {.store = store, .prefix = "head.", .trainable = spec.training.has_value()};
}

struct Loss {
    at::Tensor value;
    at::Tensor gradient;
};

// Cross-entropy, or binary cross-entropy for several labels, with weights and smoothing as PyTorch defines them.
Loss classificationLoss(const LossSpec& spec, const at::Tensor& logits, const std::vector<float>& targets) {
    const auto truth = at::tensor(targets).to(logits.device()).view(logits.sizes());
    const auto weights =
        spec.classWeights.empty() ? logits.new_ones({1}) : at::tensor(spec.classWeights).to(logits.device());
    const auto outcomes = static_cast<double>(spec.multiLabel ? 2 : logits.size(1));
    const auto smoothed = truth * (1 - spec.labelSmoothing) + spec.labelSmoothing / outcomes;
    const auto positive = smoothed * weights;
    if (spec.multiLabel) {
        const auto negative = 1 - smoothed;
        return {(positive * at::softplus(-logits) + negative * at::softplus(logits)).mean(),
                (negative * logits.sigmoid() - positive * (-logits).sigmoid()) / logits.numel()};
    }
    const auto mass = (truth * weights).sum();
    const auto logProbabilities = logits.log_softmax(1);
    return {-(positive * logProbabilities).sum() / mass,
            (logProbabilities.exp() * positive.sum(1, true) - positive) / mass};
}

}

Classifier::Classifier(ParameterStore& store, const LearnerSpec& spec)
    : m_spec(spec.encoder), m_encoder(store, spec),
      m_dense(headBuilder(store, spec), {"dense"}, m_spec.width, m_spec.width),
      m_output(headBuilder(store, spec), {"output"}, m_spec.width, spec.labels) {}

at::Tensor Classifier::forward(Pass& pass, const Batch& batch) {
    const auto pooled = m_encoder.forward(pass, batch);
    m_inputDropout = pass.nextDropout(m_spec.headInputDropout, pooled);
    auto hidden = m_dense.forward(pass, pass.kernels.dropout(pooled, m_inputDropout));
    const auto activated = pass.kernels.activate(hidden, m_spec.headActivation, pass.keepForBackward);
    m_slope = activated.slope;
    m_dropout = pass.nextDropout(m_spec.headDropout, hidden);
    return m_output.forward(pass, pass.kernels.dropout(activated.output, m_dropout));
}

BatchResult Classifier::learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) {
    const auto logits = forward(pass, batch);
    const auto [value, gradient] = classificationLoss(loss, logits, batch.targets);
    at::Tensor hidden;
    m_output.backward(pass, gradient.mul_(share), &hidden);
    at::Tensor pooled;
    m_dense.backward(pass, pass.kernels.dropout(hidden, m_dropout) * m_slope, m_encoder.learns() ? &pooled : nullptr);
    if (m_encoder.learns()) m_encoder.backward(pass, batch, pass.kernels.dropout(pooled, m_inputDropout));
    return {.loss = value.item<double>(), .logits = toFloats(exportTensor(logits))};
}

}
