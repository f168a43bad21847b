#include "core/backend/nn/heads.h"

#include "core/backend/nn/norm.h"

#include <ATen/ops/tensor.h>

#include <algorithm>

namespace trainyard::backend {
namespace {

// The mean of each sequence's output rows, or zeros if it has none.
class MeanPooling final : public Module {
public:
    at::Tensor forward(Pass& pass, at::Tensor input) override {
        const auto& batch = pass.batch;
        std::vector<std::int64_t> sequences;
        std::vector<float> counts;
        for (std::int64_t row = 0; row < batch.rows(); ++row) {
            sequences.insert(sequences.end(), batch.outputsOf(row), row);
            counts.push_back(static_cast<float>(std::max<std::int64_t>(1, batch.outputsOf(row))));
        }
        m_sequences = at::tensor(sequences).to(input.device());
        m_counts = at::tensor(counts).to(input.device()).unsqueeze(1);
        const auto sums = input.new_zeros({batch.rows(), input.size(1)});
        pass.kernels.addRows(sums, m_sequences, input);
        return sums.div_(m_counts);
    }

    void backward(const Pass& /*pass*/, at::Tensor gradient, GradientSum& input) override {
        input.add(gradient.div_(m_counts).index_select(0, m_sequences));
    }

private:
    at::Tensor m_sequences;  // the sequence of each output row
    at::Tensor m_counts;
};

// LayerNorm with no gain or shift.
class UnitNorm final : public Module {
public:
    at::Tensor forward(Pass& /*pass*/, at::Tensor input) override {
        constexpr double epsilon = 1e-12;
        const auto centred = input.sub(input.mean(1, true));
        m_inverseDeviation = centred.square().mean(1, true).add_(epsilon).rsqrt_();
        m_normalized = centred.mul(m_inverseDeviation);
        return m_normalized;
    }

    void backward(const Pass& /*pass*/, at::Tensor gradient, GradientSum& input) override {
        const auto alongOutput = m_normalized.mul(gradient.mul(m_normalized).mean(1, true));
        input.add(gradient.sub(gradient.mean(1, true)).sub_(alongOutput).mul_(m_inverseDeviation));
    }

private:
    at::Tensor m_normalized;
    at::Tensor m_inverseDeviation;
};

}

LabelLayers makeLabelHead(ParameterStore& store, const LearnerSpec& spec) {
    const auto& encoder = spec.encoder;
    const bool pools = spec.head.readout != Readout::EachOutput;
    const Builder builder{.store = store,
                          .prefix = spec.head.name + ".",
                          .trainable = spec.training.has_value(),
                          .rows = pools ? RowKind::Sequences : RowKind::Outputs};
    Sequential head;
    if (pools) head.add(MeanPooling());
    if (spec.head.dense) {
        head.add(DropoutLayer(encoder.headInputDropout, builder.rows));
        head.add(Linear(builder, "dense", encoder.width, encoder.width));
        head.add(ActivationLayer(encoder.headActivation));
    }
    const bool usesHiddenDropout = !spec.head.dense && encoder.linearHeadUsesHiddenDropout;
    if (spec.head.readout == Readout::MeanOfTokens)
        head.add(UnitNorm());
    else
        head.add(DropoutLayer(usesHiddenDropout ? encoder.hiddenDropout : encoder.headDropout, builder.rows));
    return {.transform = std::move(head), .output = Linear(builder, "output", encoder.width, spec.labels)};
}

LanguageHead::LanguageHead(ParameterStore& store, const LearnerSpec& spec) : m_tied(spec.infilling->tiedOutput) {
    const auto& encoder = spec.encoder;
    const Builder builder{
        .store = store, .prefix = "writer.", .trainable = spec.training.has_value(), .rows = RowKind::Outputs};
    m_transform.add(Linear(builder, "dense", encoder.width, encoder.width));
    m_transform.add(ActivationLayer(encoder.activation));
    m_transform.add(Norm(builder, "norm", encoder));
    if (m_tied) {
        auto& table = store.at("embeddings.token.weight");
        table.useAllRows();
        m_weight = table.weight;
    } else {
        m_weight =
            store.add("writer.output.weight", {encoder.vocabulary, encoder.width}, Role::Matrix, builder.trainable);
    }
    m_bias = store.add("writer.output.bias", {encoder.vocabulary}, Role::Bias, builder.trainable);
}

at::Tensor LanguageHead::logits(Pass& pass, at::Tensor outputs) {
    const auto hidden = m_transform.forward(pass, std::move(outputs));
    pass.record("writer.output", m_tied ? "Linear, tied" : "Linear", hidden.sizes(),
                m_tied ? std::vector{m_bias} : std::vector{m_weight, m_bias});
    return pass.multiply(hidden, m_weight.value.t(), {.bias = m_bias.value});
}

}
