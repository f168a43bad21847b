#include "core/backend/kernels/kernels.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>

#include <cmath>

namespace trainyard::backend {
namespace {

at::Tensor rowsIn(const at::Tensor& rows, RowRange range) { return rows.narrow(0, range.first, range.count); }

// Long segments are cut, so that the probabilities held at once do not grow with the square of the length.
std::vector<CausalSegment> shortSegments(const CausalLayout& layout) {
    constexpr std::int64_t mostQueries = 512;
    std::vector<CausalSegment> all;
    for (const auto& [rows, earlier] : layout.segments)
        for (std::int64_t done = 0; done < rows.count; done += mostQueries) {
            all.push_back({{rows.first + done, std::min(mostQueries, rows.count - done)}, earlier});
            all.back().earlier.push_back({rows.first, done});
        }
    return all;
}

at::Tensor keyRowsOf(const at::Tensor& rows, const CausalSegment& segment) {
    std::vector<at::Tensor> parts;
    for (const auto range : segment.keyRanges()) parts.push_back(rowsIn(rows, range));
    return at::cat(parts);
}

void addToKeyRows(const at::Tensor& target, const CausalSegment& segment, const at::Tensor& rows) {
    std::int64_t first = 0;
    for (const auto range : segment.keyRanges()) {
        rowsIn(target, range).add_(rows.narrow(0, first, range.count));
        first += range.count;
    }
}

// The attention of a sequence's last tokens, with each tensor as [key heads, group, tokens, width].
class DenseAttention {
public:
    DenseAttention(const Projections& inputs, const AttentionShape& shape)
        : m_shape(shape), m_width(inputs.query.size(1) / shape.heads),
          m_scale(1 / std::sqrt(static_cast<double>(m_width))), m_query(asHeads(inputs.query)),
          m_key(asHeads(inputs.key)), m_value(asHeads(inputs.value)) {
        const auto queries = inputs.query.size(0);
        const auto keys = inputs.key.size(0);
        const auto later = at::ones({queries, keys}, m_key.options().dtype(at::kBool)).triu(keys - queries + 1);
        m_probabilities = (m_query.matmul(m_key.mT()) * m_scale).masked_fill(later, -INFINITY).softmax(3);
    }

    void drop(const Kernels& kernels, Dropout dropout, std::int64_t firstRow, std::int64_t mostKeys) {
        if (!dropout.active()) return;
        dropout.offset += static_cast<std::uint32_t>(firstRow * m_shape.heads * mostKeys);
        const auto factors = kernels.dropout(m_key.new_ones({m_query.size(2), m_shape.heads, mostKeys}), dropout);
        m_factors = factors.transpose(0, 1).narrow(2, 0, m_key.size(2)).unflatten(0, {m_shape.keyValueHeads, -1});
    }

    at::Tensor context() const { return asRows(dropped(m_probabilities).matmul(m_value)); }

    Projections gradients(const at::Tensor& ofContext) const {
        const auto gradient = asHeads(ofContext);
        const auto ofWeights = dropped(gradient.matmul(m_value.mT()));
        const auto ofScores = m_probabilities * (ofWeights - (ofWeights * m_probabilities).sum(3, true)) * m_scale;
        return {.query = asRows(ofScores.matmul(m_key)),
                .key = asRows(ofScores.mT().matmul(m_query).sum(1, true)),
                .value = asRows(dropped(m_probabilities).mT().matmul(gradient).sum(1, true))};
    }

private:
    at::Tensor asHeads(const at::Tensor& rows) const {
        return rows.unflatten(1, {m_shape.keyValueHeads, -1, m_width}).permute({1, 2, 0, 3});
    }
    static at::Tensor asRows(const at::Tensor& heads) { return heads.permute({2, 0, 1, 3}).flatten(1); }
    at::Tensor dropped(const at::Tensor& weights) const { return m_factors.defined() ? weights * m_factors : weights; }

    AttentionShape m_shape;
    std::int64_t m_width;
    double m_scale;
    at::Tensor m_query;
    at::Tensor m_key;
    at::Tensor m_value;
    at::Tensor m_probabilities;
    at::Tensor m_factors;
};

DenseAttention attentionOf(const Kernels& kernels, const Projections& inputs, const CausalLayout& layout,
                           const CausalSegment& segment, Dropout dropout) {
    DenseAttention attention(
        {rowsIn(inputs.query, segment.rows), keyRowsOf(inputs.key, segment), keyRowsOf(inputs.value, segment)},
        layout.shape);
    attention.drop(kernels, dropout, segment.rows.first, layout.mostKeys);
    return attention;
}

}

Attended Kernels::attendCausally(const Projections& inputs, const CausalLayout& layout, Dropout dropout,
                                 bool /*bfloat16*/) const {
    const auto context = inputs.query.new_empty(inputs.query.sizes());
    for (const auto& segment : shortSegments(layout))
        rowsIn(context, segment.rows).copy_(attentionOf(*this, inputs, layout, segment, dropout).context());
    return {.context = context};
}

void Kernels::attendCausallyBackward(const at::Tensor& gradient, const Projections& inputs,
                                     const Attended& /*attended*/, const CausalLayout& layout, Dropout dropout,
                                     bool /*bfloat16*/, const Projections& gradients) const {
    gradients.key.zero_();
    gradients.value.zero_();
    for (const auto& segment : shortSegments(layout)) {
        const auto own = attentionOf(*this, inputs, layout, segment, dropout).gradients(rowsIn(gradient, segment.rows));
        rowsIn(gradients.query, segment.rows).copy_(own.query);
        addToKeyRows(gradients.key, segment, own.key);
        addToKeyRows(gradients.value, segment, own.value);
    }
}

at::Tensor Kernels::attendWithHistory(const Projections& inputs, std::span<const History> histories, std::int64_t layer,
                                      const AttentionShape& shape, bool /*bfloat16*/) const {
    auto context = inputs.query.new_empty(inputs.query.sizes());
    for (const auto& [rows, stored, before] : histories) {
        const auto seen = stored[layer].narrow(0, 0, before + rows.count).chunk(2, 1);
        seen[0].slice(0, before).copy_(rowsIn(inputs.key, rows));
        seen[1].slice(0, before).copy_(rowsIn(inputs.value, rows));
        rowsIn(context, rows).copy_(DenseAttention({rowsIn(inputs.query, rows), seen[0], seen[1]}, shape).context());
    }
    return context;
}

}
