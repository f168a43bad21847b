#include "core/backend/nn/classifier.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/List.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tensor.h>

namespace trainyard::backend {
namespace {

Builder headBuilder(ParameterStore& store, const LearnerSpec& spec) {
    return {.store = store, .prefix = spec.head.name + ".", .trainable = spec.training.has_value()};
}

struct Loss {
    at::Tensor value;
    at::Tensor gradient;
};

// Cross-entropy, or binary cross-entropy for several labels, with weights and smoothing as PyTorch defines them.
Loss classificationLoss(const LossSpec& spec, const at::Tensor& logits, const std::vector<float>& targets) {
    const auto truth = at::tensor(targets).to(logits.device()).view(logits.sizes());
    if (spec.kind == LossKind::SquaredError) {
        const auto error = logits - truth;
        return {error.square().mean(), error * 2 / logits.numel()};
    }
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
    : m_spec(spec.encoder), m_encoder(store, spec), m_readout(spec.head.readout),
      m_dense(spec.head.dense ? std::optional(Linear(headBuilder(store, spec), {"dense"}, m_spec.width, m_spec.width))
                              : std::nullopt),
      m_output(headBuilder(store, spec), {"output"}, m_spec.width, spec.labels) {}

at::Tensor Classifier::meanOfOutputs(const Batch& batch, const at::Tensor& outputs) {
    std::vector<std::int64_t> sequences;
    std::vector<float> counts;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        sequences.insert(sequences.end(), batch.outputsOf(row), row);
        counts.push_back(static_cast<float>(std::max<std::int64_t>(1, batch.outputsOf(row))));
    }
    m_sequenceOfOutput = at::tensor(sequences).to(outputs.device());
    m_outputCounts = at::tensor(counts).to(outputs.device()).unsqueeze(1);
    return outputs.new_zeros({batch.rows(), m_spec.width})
        .index_put_(c10::List<std::optional<at::Tensor>>({m_sequenceOfOutput}), outputs, true)
        .div_(m_outputCounts);
}

at::Tensor Classifier::forward(Pass& pass, const Batch& batch) {
    auto hidden = m_encoder.forward(pass, batch);
    if (m_readout == Readout::MeanOfOutputs) {
        hidden = meanOfOutputs(batch, hidden);
        pass.rowsBefore = batch.shard.rowsBefore;
    }
    if (m_dense) {
        m_inputDropout = pass.nextDropout(m_spec.headInputDropout, hidden);
        hidden = m_dense->forward(pass, pass.kernels.dropout(hidden, m_inputDropout));
        const auto activated = pass.kernels.activate(hidden, m_spec.headActivation, pass.keepForBackward);
        m_slope = activated.slope;
        hidden = activated.output;
    }
    const bool usesHidden = !m_dense && m_spec.linearHeadUsesHiddenDropout;
    m_dropout = pass.nextDropout(usesHidden ? m_spec.hiddenDropout : m_spec.headDropout, hidden);
    return m_output.forward(pass, pass.kernels.dropout(hidden, m_dropout));
}

BatchResult Classifier::learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) {
    const auto logits = forward(pass, batch);
    if (batch.targetRows() != logits.size(0) || std::ssize(batch.targets) != logits.numel())
        throw std::invalid_argument("A batch needs one target for each logit, and targetsPerSequence if and only if "
                                    "the head reads the mean of the outputs");
    const auto [value, gradient] = classificationLoss(loss, logits, batch.targets);
    at::Tensor hidden;
    m_output.backward(pass, gradient.mul_(share), &hidden);
    hidden = pass.kernels.dropout(hidden, m_dropout);
    if (m_dense) {
        at::Tensor pooled;
        m_dense->backward(pass, hidden * m_slope, &pooled);
        hidden = pass.kernels.dropout(pooled, m_inputDropout);
    }
    if (m_readout == Readout::MeanOfOutputs) hidden = hidden.div_(m_outputCounts).index_select(0, m_sequenceOfOutput);
    if (m_encoder.learns()) m_encoder.backward(pass, batch, hidden);
    return {.loss = value.item<double>(), .logits = toFloats(exportTensor(logits))};
}

}
