#include "core/backend/nn/heads.h"

#include "core/backend/nn/norm.h"
#include "core/backend/nn/relative_bias.h"

#include <ATen/core/List.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

namespace trainyard::backend {
namespace {

// The mean of each sequence's output rows, or zeros if it has none.
class MeanPooling final : public Module {
public:
    at::Tensor forward(Pass& pass, at::Tensor input) override {
        const auto sums = input.new_zeros({pass.batch.rows(), input.size(1)});
        pass.kernels.addRows(sums, pass.tensors->outputSequences, input);
        return sums.div_(pass.tensors->outputCounts.unsqueeze(1));
    }

    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        const auto& batch = *pass.tensors;
        input.add(gradient.div_(batch.outputCounts.unsqueeze(1)).index_select(0, batch.outputSequences));
    }
};

// The mean of each sequence's tokens, weighted as HeadSpec::weighsByRelativeBias says.
class RelativeMeanPooling final : public Module {
public:
    RelativeMeanPooling(Weight table, const BlockSpec& block) : m_table(std::move(table)) {
        std::vector<std::int64_t> buckets(block.relativeDistance + 1);
        for (std::int64_t i = 0; i < std::ssize(buckets); ++i) buckets[i] = relativeBucket(i, block);
        m_bucketByDistance = at::tensor(buckets).to(m_table.value.device());
    }

    at::Tensor forward(Pass& pass, at::Tensor input) override {
        const auto& batch = pass.batch;
        m_sequences = pass.tensors->outputSequences;
        m_buckets =
            m_bucketByDistance.index_select(0, pass.tensors->outputPlaces.clamp_max(m_bucketByDistance.size(0) - 1));
        // In float64, since a short text may have none of a head's favoured buckets.
        const auto table = m_table.value.to(at::kDouble);
        const auto shares = table.sub(table.amax(0, true)).exp_().index_select(0, m_buckets);
        const auto totals = shares.new_zeros({batch.rows(), shares.size(1)});
        totals.index_put_(c10::List<std::optional<at::Tensor>>({m_sequences}), shares, true);
        m_weights = shares.div(totals.index_select(0, m_sequences)).to(at::kFloat).unsqueeze(2);
        m_input = std::move(input);
        m_means = m_input.new_zeros({batch.rows(), m_input.size(1)});
        pass.kernels.addRows(m_means, m_sequences, byHead(m_input).mul(m_weights).flatten(1));
        return m_means;
    }

    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        const auto ofTokens = byHead(gradient.index_select(0, m_sequences)).mul_(m_weights);
        if (m_table.trainable()) {
            const auto offMean = byHead(m_input.sub(m_means.index_select(0, m_sequences)));
            pass.kernels.addRows(m_table.gradient, m_buckets, offMean.mul_(ofTokens).sum(2));
        }
        input.add(ofTokens.flatten(1));
    }

    bool learns() const override { return m_table.trainable(); }

private:
    at::Tensor byHead(const at::Tensor& rows) const { return rows.unflatten(1, {m_table.value.size(1), -1}); }

    Weight m_table;
    at::Tensor m_bucketByDistance;
    at::Tensor m_sequences;  // of each token
    at::Tensor m_buckets;
    at::Tensor m_weights;  // [tokens, heads, 1]
    at::Tensor m_input;
    at::Tensor m_means;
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

Linear makeHeadDense(Builder builder, const EncoderSpec& spec) {
    builder.linearBias = spec.headDenseBias;
    return {builder, "dense", spec.width, spec.width};
}

}

LabelLayers makeLabelHead(ParameterStore& store, const LearnerSpec& spec) {
    const auto& encoder = spec.encoder;
    const bool pools = spec.head.readout != Readout::EachOutput;
    const Builder builder{.store = store,
                          .prefix = spec.head.name + ".",
                          .trainable = spec.training.has_value(),
                          .rows = pools ? RowKind::Sequences : RowKind::Outputs};
    Sequential head;
    if (spec.head.weighsByRelativeBias)
        head.add(RelativeMeanPooling(store.at("relative_bias.weight").weight, encoder.block));
    else if (pools)
        head.add(MeanPooling());
    if (spec.head.dense) {
        head.add(DropoutLayer(encoder.headInputDropout, builder.rows));
        head.add(makeHeadDense(builder, encoder));
        head.add(ActivationLayer(encoder.headActivation));
        if (encoder.headNorm) head.add(Norm(builder, "norm", encoder));
    }
    const bool usesHiddenDropout = !spec.head.dense && encoder.linearHeadUsesHiddenDropout;
    if (spec.head.readout == Readout::MeanOfTokens && !spec.head.dense)
        head.add(UnitNorm());
    else
        head.add(DropoutLayer(usesHiddenDropout ? encoder.hiddenDropout : encoder.headDropout, builder.rows));
    return {.transform = std::move(head), .output = Linear(builder, "output", encoder.width, spec.labels)};
}

LanguageHead::LanguageHead(ParameterStore& store, const LearnerSpec& spec) : m_tied(spec.infilling->tiedOutput) {
    const auto& encoder = spec.encoder;
    const Builder builder{
        .store = store, .prefix = "writer.", .trainable = spec.training.has_value(), .rows = RowKind::Outputs};
    m_transform.add(makeHeadDense(builder, encoder));
    m_transform.add(ActivationLayer(encoder.languageHeadActivation()));
    m_transform.add(Norm(builder, "norm", encoder));
    if (m_tied) {
        auto& table = store.at("embeddings.token.weight");
        table.useAllRows();
        m_weight = table.weight;
    } else {
        m_weight =
            store.add("writer.output.weight", {encoder.vocabulary, encoder.width}, Role::Matrix, builder.trainable);
    }
    if (spec.infilling->outputBias)
        m_bias = store.add("writer.output.bias", {encoder.vocabulary}, Role::Bias, builder.trainable);
}

at::Tensor LanguageHead::logits(Pass& pass, at::Tensor outputs) {
    const auto hidden = m_transform.forward(pass, std::move(outputs));
    pass.record("writer.output", m_tied ? "Linear, tied" : "Linear", hidden.sizes(),
                m_tied ? std::vector{m_bias} : std::vector{m_weight, m_bias});
    return pass.multiply(hidden, m_weight.value.t(), {.bias = m_bias.value});
}

}
