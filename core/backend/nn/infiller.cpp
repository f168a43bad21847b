#include "core/backend/nn/infiller.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <utility>

namespace trainyard::backend {
namespace {

constexpr std::int64_t logitsAtOnce = 8'000'000;  // on the CPU: more would be mapped afresh for every batch

Builder headBuilder(ParameterStore& store, const LearnerSpec& spec) {
    return {.store = store, .prefix = "writer.", .trainable = spec.training.has_value()};
}

Weight outputMatrix(ParameterStore& store, const LearnerSpec& spec) {
    if (!spec.infilling->tiedOutput)
        return store.add({"writer.output.weight"}, {spec.encoder.vocabulary, spec.encoder.width}, Role::Matrix,
                         spec.training.has_value());
    auto& table = store.at("embeddings.token.weight");
    table.useAllRows();
    return table.weight;
}

}

Infiller::Infiller(ParameterStore& store, const LearnerSpec& spec)
    : m_activation(spec.encoder.activation), m_tied(spec.infilling->tiedOutput), m_encoder(store, spec),
      m_dense(headBuilder(store, spec), {"dense"}, spec.encoder.width, spec.encoder.width),
      m_norm(headBuilder(store, spec), "norm", spec.encoder, 0), m_output(outputMatrix(store, spec)),
      m_bias(store.add({"writer.output.bias"}, {spec.encoder.vocabulary}, Role::Bias, spec.training.has_value())) {}

at::Tensor Infiller::transform(Pass& pass, const at::Tensor& encoded) {
    auto hidden = m_dense.forward(pass, encoded);
    const auto activated = pass.kernels.activate(hidden, m_activation, pass.keepForBackward);
    m_slope = activated.slope;
    return m_norm.forward(pass, activated.output, {});
}

at::Tensor Infiller::logitsOf(Pass& pass, const at::Tensor& encoded) {
    const auto hidden = transform(pass, encoded);
    pass.record("writer.output", m_tied ? "Linear, tied" : "Linear", hidden.sizes(),
                m_tied ? std::vector{m_bias} : std::vector{m_output, m_bias});
    return pass.multiply(hidden, m_output.value.t(), {.bias = m_bias.value});
}

at::Tensor Infiller::forward(Pass& pass, const Batch& batch) { return logitsOf(pass, m_encoder.forward(pass, batch)); }

at::Tensor Infiller::lossesOf(const Pass& pass, const at::Tensor& hidden, const Batch& batch, const TokenLoss& loss,
                              const at::Tensor& gradient) const {
    const auto answers = at::tensor(batch.answers).to(hidden.device());
    const auto rows = hidden.size(0);
    const auto parts = 1 + rows * m_output.value.size(0) / (logitsAtOnce * (hidden.is_cpu() ? 1 : 32));
    const auto partRows = (rows + parts - 1) / parts;
    std::vector<at::Tensor> losses;
    for (std::int64_t first = 0; first < rows; first += partRows) {
        const auto part = [&](const at::Tensor& whole) { return whole.slice(0, first, first + partRows); };
        auto logits = pass.multiply(part(hidden), m_output.value.t(), {.bias = m_bias.value});
        losses.push_back(pass.kernels.crossEntropy(logits, part(answers), loss));
        if (!gradient.defined()) continue;
        pass.addProduct(part(gradient), logits, m_output.value);
        if (m_output.trainable()) pass.addProduct(m_output.gradient, logits.t(), part(hidden));
        pass.kernels.addColumnSums(m_bias.gradient, logits);
    }
    return at::cat(losses);
}

at::Tensor Infiller::answerLosses(Pass& pass, const Batch& batch) {
    return lossesOf(pass, transform(pass, m_encoder.forward(pass, batch)), batch, {}, {});
}

BatchResult Infiller::learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) {
    const auto hidden = transform(pass, m_encoder.forward(pass, batch));
    const auto gradient = hidden.new_zeros(hidden.sizes());
    const TokenLoss tokenLoss{.smoothing = static_cast<float>(loss.labelSmoothing),
                              .gradientScale = static_cast<float>(share / static_cast<double>(hidden.size(0)))};
    const auto losses = lossesOf(pass, hidden, batch, tokenLoss, gradient);

    at::Tensor encoded;
    m_dense.backward(pass, m_norm.backward(pass, gradient).input.mul_(std::exchange(m_slope, {})),
                     m_encoder.learns() ? &encoded : nullptr);
    if (m_encoder.learns()) m_encoder.backward(pass, batch, encoded);
    return {.loss = losses.mean(at::kDouble).item<double>()};
}

}
