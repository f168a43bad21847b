#include "core/backend/nn/embeddings.h"

#include "core/backend/kernels/cpu/int8_matrix.h"

#include <algorithm>

namespace trainyard::backend {
namespace {

bool trainsEmbeddings(const LearnerSpec& spec) {
    return spec.training && !spec.training->lora && !spec.training->freezeEmbeddings;
}

// Infilling adds a type for the target, whose row starts as a copy of another. So it has to learn even with LoRA.
bool trainsTypes(const LearnerSpec& spec) {
    return trainsEmbeddings(spec) || (spec.infilling && spec.training && !spec.training->freezeEmbeddings);
}

double embeddingDropoutOf(const EncoderSpec& spec) {
    return spec.isDecoder() ? spec.embeddingDropout : spec.encoderEmbeddingDropout.value_or(spec.hiddenDropout);
}

}

Embeddings::Embeddings(ParameterStore& store, const LearnerSpec& spec)
    : m_firstPosition(spec.encoder.firstPosition), m_width(spec.encoder.width),
      m_paddingToken(spec.encoder.paddingToken), m_roundsTokens(spec.compute.int8 && !spec.sharesTokenTable()),
      m_dropout(embeddingDropoutOf(spec.encoder), RowKind::Tokens) {
    const auto& encoder = spec.encoder;
    if (!encoder.isDecoder())
        m_norm.emplace(Builder{.store = store, .prefix = "embeddings.", .trainable = trainsEmbeddings(spec)}, "norm",
                       encoder);
    const auto add = [&](const std::string& name, Index index, std::int64_t rows) {
        if (rows == 0) return;
        const auto role = index == Index::Token ? Role::TokenTable : Role::Matrix;
        const bool trainable = index == Index::Type ? trainsTypes(spec) : trainsEmbeddings(spec);
        const bool staysAsStored = encoder.isDecoder() && index == Index::Token && !trainable;
        m_tables.push_back({name, index,
                            staysAsStored ? store.addFrozen(name + ".weight", {rows, m_width}, spec.tableQuantization())
                                          : store.add(name + ".weight", {rows, m_width}, role, trainable)});
    };
    add("embeddings.token", Index::Token, encoder.vocabulary);
    add("embeddings.type", Index::Type, encoder.tokenTypes);
    if (encoder.block.positions == PositionKind::Learned)
        add("embeddings.position", Index::Position, encoder.positions);
    add("embeddings.task", Index::Task, encoder.taskTypes);
    m_tokenTable = &store.at("embeddings.token.weight");
}

bool Embeddings::learns() const {
    return std::ranges::any_of(m_tables, [](const Table& table) { return table.weight.trainable(); });
}

at::Tensor Embeddings::rowsOf(const Table& table, const BatchTensors& batch) const {
    if (table.index == Index::Token) return batch.tokens;
    if (table.index == Index::Type) return batch.types.clamp_max(table.weight.value.size(0) - 1);  // some have one type
    if (table.index == Index::Task) return batch.tokens.new_zeros(batch.tokens.sizes());
    return m_firstPosition == 0 ? batch.positions : batch.positions.add(m_firstPosition);
}

at::Tensor Embeddings::forward(Pass& pass) {
    at::Tensor sum;
    for (auto& table : m_tables) {
        table.rows = rowsOf(table, *pass.tensors);
        pass.record(table.name, "Embedding", table.rows.sizes(), {table.weight});
        sum = pass.kernels.lookUp(table.weight.value, table.rows, m_width, sum);
        // Rounded only to match the int8 ONNX export, which stores the table in 8 bits.
        if (m_roundsTokens && table.index == Index::Token)
            roundRowsInPlace(sum.data_ptr<float>(), sum.size(0), m_width);
    }
    return m_dropout.forward(pass, m_norm ? m_norm->forward(pass, std::move(sum)) : std::move(sum))
        .to(pass.activationType());
}

void Embeddings::backward(const Pass& pass, const at::Tensor& gradient) {
    auto sum = inputGradient(m_dropout, pass, gradient.to(at::kFloat));
    if (m_norm) sum = inputGradient(*m_norm, pass, std::move(sum));
    for (const auto& table : m_tables) {
        if (!table.weight.trainable()) continue;
        const bool masks = m_paddingToken && table.index == Index::Token;
        pass.kernels.addRows(table.weight.gradient, table.rows,
                             masks ? sum.masked_fill(table.rows.eq(*m_paddingToken).unsqueeze(1), 0) : sum);
    }
    for (const auto token : pass.batch.tokens) m_tokenTable->touch(token);
}

}
