#include "core/backend/nn/encoder.h"

#include <ATen/core/List.h>
#include <ATen/ops/tensor.h>

#include <numeric>
#include <utility>

namespace trainyard::backend {
namespace {

using Names = std::vector<std::string>;

bool trainsEmbeddings(const LearnerSpec& spec) {
    return spec.training && !spec.training->lora && !spec.training->freezeEmbeddings;
}

// Rows that were added for the target's type start as copies, so even with LoRA they have to learn.
bool trainsTypes(const LearnerSpec& spec) {
    return trainsEmbeddings(spec) || (spec.infilling && spec.training && !spec.training->freezeEmbeddings);
}

}

Embeddings::Embeddings(const Builder& builder, const EncoderSpec& spec, bool trainsTypes)
    : m_learns(trainsTypes), m_norm(builder, "norm", spec, 0), m_firstPosition(spec.firstPosition),
      m_rate(spec.hiddenDropout) {
    const auto add = [&](const char* part, Index index, std::int64_t rows) {
        if (rows == 0) return;
        const auto name = builder.prefix + part;
        const auto role = index == Index::Token ? Role::TokenTable : Role::Matrix;
        const bool trainable = index == Index::Type ? trainsTypes : builder.trainable;
        m_tables.push_back({name, index, builder.store.add({name + ".weight"}, {rows, spec.width}, role, trainable)});
    };
    add("token", Index::Token, spec.vocabulary);
    add("type", Index::Type, spec.tokenTypes);
    add("position", Index::Position, spec.positions);
    add("task", Index::Task, spec.taskTypes);
    m_tokenTable = &builder.store.at(builder.prefix + "token.weight");
}

std::vector<std::int64_t> Embeddings::rowsOf(Index index, const Batch& batch) const {
    if (index == Index::Token) return batch.tokens;
    if (index == Index::Type) return batch.types;
    std::vector<std::int64_t> rows(batch.tokens.size());
    if (index != Index::Position) return rows;
    for (std::int64_t row = 0; row < batch.rows(); ++row)
        std::iota(rows.begin() + batch.offsets[row], rows.begin() + batch.offsets[row + 1], m_firstPosition);
    for (std::size_t i = 0; i < batch.positions.size(); ++i) rows[i] = m_firstPosition + batch.positions[i];
    return rows;
}

at::Tensor Embeddings::forward(Pass& pass, const Batch& batch) {
    pass.rowsBefore = batch.shard.tokensBefore;
    at::Tensor sum;
    for (auto& table : m_tables) {
        table.rows = at::tensor(rowsOf(table.index, batch));
        if (table.index == Index::Type) table.rows.clamp_max_(table.weight.value.size(0) - 1);  // some have one type
        table.rows = table.rows.to(table.weight.value.device());
        pass.record(table.name, "Embedding", table.rows.sizes(), {table.weight});
        const auto vectors = table.weight.value.index_select(0, table.rows);
        sum = sum.defined() ? sum.add_(vectors) : vectors;
    }
    const auto output = m_norm.forward(pass, sum, {});
    m_dropout = pass.nextDropout(m_rate, output);
    return pass.kernels.dropout(output, m_dropout);
}

void Embeddings::backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient) {
    const auto sum = m_norm.backward(pass, pass.kernels.dropout(gradient, m_dropout)).input;
    for (const auto& table : m_tables) {
        if (!table.weight.trainable()) continue;
        if (sum.is_cpu())
            table.weight.gradient.index_add_(0, table.rows, sum);
        else  // on a GPU, index_add_ sums in a different order each time
            table.weight.gradient.index_put_(c10::List<std::optional<at::Tensor>>({table.rows}), sum, true);
    }
    for (const auto token : batch.tokens) m_tokenTable->touch(token);
}

EncoderLayer::EncoderLayer(const Builder& builder, const EncoderSpec& spec, bool outputsOnly)
    : m_spec(spec), m_firstParameter(builder.store.all().size()), m_learns(builder.trainable || builder.lora),
      m_separateQuery(outputsOnly ? std::optional(Linear(builder, {"query"}, spec.width, spec.width)) : std::nullopt),
      m_projection(builder, outputsOnly ? Names{"key", "value"} : Names{"query", "key", "value"}, spec.width,
                   spec.width),
      m_attentionOutput(builder, {"attention_output"}, spec.width, spec.width),
      m_attentionNorm(builder, "attention_norm", spec, spec.attentionOutputDropout),
      m_intermediate(builder, {"intermediate"}, spec.width, spec.intermediate),
      m_output(builder, {"output"}, spec.intermediate, spec.width),
      m_outputNorm(builder, "output_norm", spec, spec.hiddenDropout) {}

AttentionLayout EncoderLayer::layoutOf(const Batch& batch) const {
    return {batch, m_spec.heads, m_separateQuery.has_value()};
}

Projections EncoderLayer::split(const at::Tensor& projected, const at::Tensor& separateQuery) const {
    const auto parts = projected.split(m_spec.width, 1);
    if (m_separateQuery) return {separateQuery, parts[0], parts[1]};
    return {parts[0], parts[1], parts[2]};
}

at::Tensor EncoderLayer::forward(Pass& pass, const Batch& batch, const at::Tensor& input) {
    const auto layout = layoutOf(batch);
    const auto& around = batch.shard;
    const auto attendingBefore = m_separateQuery ? around.outputsBefore : around.tokensBefore;
    Saved saved;
    auto residual = input;
    at::Tensor query;
    if (m_separateQuery) {
        saved.outputRows = at::tensor(layout.attendingRows()).to(input.device());
        residual = input.index_select(0, saved.outputRows);
        pass.rowsBefore = attendingBefore;
        query = m_separateQuery->forward(pass, residual);
    }
    pass.rowsBefore = around.tokensBefore;
    const auto projected = m_projection.forward(pass, input);
    if (pass.keysAndValues) pass.keysAndValues->push_back(projected.slice(1, -2 * m_spec.width));
    saved.projections = split(projected, query);
    saved.dropout = pass.nextDropoutFrom(m_spec.attentionDropout, layout.probabilitiesBefore());
    const auto attended = pass.kernels.attend(saved.projections, layout, saved.dropout);
    saved.probabilities = attended.probabilities;
    if (pass.keepForBackward) m_saved = saved;
    pass.rowsBefore = attendingBefore;
    return afterAttention(pass, attended.context, residual);
}

at::Tensor EncoderLayer::afterAttention(Pass& pass, const at::Tensor& context, const at::Tensor& residual) {
    const auto mixed = m_attentionNorm.forward(pass, m_attentionOutput.forward(pass, context), residual);
    auto wide = m_intermediate.forward(pass, mixed);
    const auto activated = pass.kernels.activate(wide, m_spec.activation, pass.keepForBackward);
    if (pass.keepForBackward) m_saved.slope = activated.slope;
    return m_outputNorm.forward(pass, m_output.forward(pass, activated.output), mixed);
}

at::Tensor EncoderLayer::extend(Pass& pass, const at::Tensor& input, const at::Tensor& cache, std::int64_t firstRow,
                                RowLists seen) {
    const auto projected = m_projection.forward(pass, input);
    cache.narrow(0, firstRow, input.size(0)).copy_(projected.slice(1, -2 * m_spec.width));
    const auto skipped = m_separateQuery ? input.size(0) / 2 : 0;
    const auto residual = input.slice(0, skipped);
    seen.starts = seen.starts.subspan(skipped);
    const auto query = m_separateQuery ? m_separateQuery->forward(pass, residual) : projected.slice(1, 0, m_spec.width);
    return afterAttention(pass, pass.kernels.attendCached(query, cache, seen, m_spec.heads), residual);
}

at::Tensor EncoderLayer::backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient,
                                  bool wantsInputGradient) {
    const auto saved = std::exchange(m_saved, {});
    auto outer = m_outputNorm.backward(pass, gradient);
    at::Tensor wide;
    m_output.backward(pass, outer.input, &wide);
    m_intermediate.backward(pass, wide.mul_(saved.slope), &outer.residual);

    auto inner = m_attentionNorm.backward(pass, outer.residual);
    at::Tensor context;
    m_attentionOutput.backward(pass, inner.input, &context);
    const auto projected = context.new_empty({std::ssize(batch.tokens), (m_separateQuery ? 2 : 3) * m_spec.width});
    const auto query = m_separateQuery ? context.new_empty(context.sizes()) : at::Tensor();
    pass.kernels.attendBackward(context, saved.projections, saved.probabilities, layoutOf(batch), saved.dropout,
                                split(projected, query));

    auto input = m_separateQuery ? at::Tensor() : inner.residual;
    m_projection.backward(pass, projected, wantsInputGradient ? &input : nullptr);
    if (m_separateQuery) {
        m_separateQuery->backward(pass, query, wantsInputGradient ? &inner.residual : nullptr);
        if (wantsInputGradient) input.index_add_(0, saved.outputRows, inner.residual);
    }
    return input;
}

Encoder::Encoder(ParameterStore& store, const LearnerSpec& spec)
    : m_embeddings({.store = store, .prefix = "embeddings.", .trainable = trainsEmbeddings(spec)}, spec.encoder,
                   trainsTypes(spec)) {
    const auto& training = spec.training;
    for (std::int64_t i = 0; i < spec.encoder.layers; ++i) {
        Builder builder{.store = store, .prefix = "layer." + std::to_string(i) + "."};
        if (training && i >= training->frozenLayers) {
            builder.trainable = !training->lora;
            builder.lora = training->lora ? &*training->lora : nullptr;
        }
        m_layers.emplace_back(builder, spec.encoder, i + 1 == spec.encoder.layers);
    }
    if (!m_embeddings.learns())
        m_lowestLearningLayer = std::ranges::find_if(m_layers, &EncoderLayer::learns) - m_layers.begin();
}

at::Tensor Encoder::forward(Pass& pass, const Batch& batch) {
    const bool training = pass.keepForBackward;
    pass.keepForBackward = training && m_embeddings.learns();
    auto hidden = m_embeddings.forward(pass, batch);
    for (std::size_t i = 0; i < m_layers.size(); ++i) {
        pass.keepForBackward = training && i >= m_lowestLearningLayer;
        hidden = m_layers[i].forward(pass, batch, hidden);
    }
    pass.keepForBackward = training;
    return hidden;
}

void Encoder::backward(const Pass& pass, const Batch& batch, at::Tensor gradient) {
    for (auto i = m_layers.size(); i-- > m_lowestLearningLayer;) {
        gradient = m_layers[i].backward(pass, batch, gradient, i > m_lowestLearningLayer || m_embeddings.learns());
        if (pass.onGradientsComplete) pass.onGradientsComplete(m_layers[i].firstParameter());
    }
    if (m_embeddings.learns()) m_embeddings.backward(pass, batch, gradient);
}

at::Tensor Encoder::extend(Pass& pass, const Batch& batch, const std::vector<at::Tensor>& caches, std::int64_t firstRow,
                           RowLists seen) {
    auto hidden = m_embeddings.forward(pass, batch);
    for (std::size_t i = 0; i < m_layers.size(); ++i)
        hidden = m_layers[i].extend(pass, hidden, caches[i], firstRow, seen);
    return hidden;
}

}
