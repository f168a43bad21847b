#include "core/backend/kernels/aten/dropout_factors.h"
#include "core/backend/kernels/batch_tensors.h"
#include "core/backend/kernels/kernels.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>

#include <cmath>
#include <limits>

namespace trainyard::backend {
namespace {

// Moves packed rows to and from [sequences, heads, length, head width], the shape of a batched product.
// A key or value head is repeated for each query head of its group, and packing sums the repeats.
class Padding {
public:
    Padding(const AttentionLayout& layout, bool forQueries)
        : m_sequences(layout.sequences()), m_heads(forQueries ? layout.heads() : layout.shape().keyValueHeads),
          m_group(layout.heads() / m_heads), m_length(forQueries ? layout.mostQueries() : layout.mostKeys()) {
        const auto& tensors = layout.tensors();
        m_slots = forQueries && layout.outputsOnly() ? tensors.outputPlaces.add(tensors.outputSequences, m_length)
                                                     : tensors.tokenPlaces.add(tensors.tokenSequences, m_length);
    }

    // A number for each row, as [sequences, 1, length, 1]. Padding counts on from 0, or is all zeros.
    at::Tensor table(const at::Tensor& ofRows, bool paddingCounts) const {
        const auto entries = paddingCounts ? at::arange(m_length, ofRows.options()).repeat({m_sequences})
                                           : ofRows.new_zeros({m_sequences * m_length});
        return entries.index_copy_(0, m_slots, ofRows).view({m_sequences, 1, m_length, 1});
    }

    at::Tensor pad(const at::Tensor& rows) const {
        const auto padded = rows.new_zeros({m_sequences * m_length, rows.size(1)}).index_copy_(0, m_slots, rows);
        const auto heads = padded.view({m_sequences, m_length, m_heads, -1}).transpose(1, 2);
        return m_group == 1 ? heads : heads.repeat_interleave(m_group, 1);
    }

    at::Tensor pack(const at::Tensor& padded) const {
        const auto heads = m_group == 1 ? padded : padded.unflatten(1, {m_heads, m_group}).sum(2);
        return heads.transpose(1, 2).reshape({m_sequences * m_length, -1}).index_select(0, m_slots);
    }

private:
    std::int64_t m_sequences;
    std::int64_t m_heads;
    std::int64_t m_group;
    std::int64_t m_length;
    at::Tensor m_slots;
};

// Some queries of every sequence, and the keys that any of them sees.
struct Strip {
    RowRange queries;
    RowRange keys;

    at::Tensor ofQueries(const at::Tensor& padded) const { return padded.narrow(2, queries.first, queries.count); }
    at::Tensor ofKeys(const at::Tensor& padded) const { return padded.narrow(2, keys.first, keys.count); }
};

std::vector<Strip> stripsOf(const AttentionLayout& layout) {
    constexpr std::int64_t mostQueries = 128;
    std::vector<Strip> strips;
    for (std::int64_t first = 0; first < layout.mostQueries(); first += mostQueries) {
        auto firstKey = layout.mostKeys();
        std::int64_t endKey = 0;
        for (std::int64_t s = 0; s < layout.sequences(); ++s) {
            if (layout.queries(s) <= first) continue;
            const auto seen = layout.keysSeen(s, {first, std::min(mostQueries, layout.queries(s) - first)});
            firstKey = std::min(firstKey, seen.first);
            endKey = std::max(endKey, seen.first + seen.count);
        }
        if (firstKey < endKey)
            strips.push_back(
                {{first, std::min(mostQueries, layout.mostQueries() - first)}, {firstKey, endKey - firstKey}});
    }
    return strips;
}

// A batch's attention, padded. It makes the probabilities of one strip at a time, as [sequences, heads, queries, keys].
class PaddedAttention {
public:
    PaddedAttention(const Kernels& kernels, const Projections& inputs, const AttentionLayout& layout, Dropout dropout,
                    DistanceBias bias)
        : m_kernels(kernels), m_layout(layout), m_dropout(dropout), m_bias(std::move(bias)),
          m_scale(std::sqrt(static_cast<double>(layout.heads()) / static_cast<double>(inputs.query.size(1)))),
          m_queryPadding(layout, true), m_keyPadding(layout, false), m_query(m_queryPadding.pad(inputs.query)),
          m_key(m_keyPadding.pad(inputs.key)), m_value(m_keyPadding.pad(inputs.value)) {
        const auto& tensors = layout.tensors();
        const auto ofQueries = [&](const at::Tensor& ofTokens) {
            return layout.outputsOnly() ? ofTokens.index_select(0, tensors.outputRows) : ofTokens;
        };
        // What a padding query sees doesn't matter, since its result is dropped and its gradient is 0.
        m_tokens = m_queryPadding.table(ofQueries(tensors.tokenPlaces), true);
        m_prefixes = m_queryPadding.table(ofQueries(tensors.prefixes), false);
        if (layout.shape().slidingWindow == 0 && !m_bias.value.defined()) return;
        m_keyPositions = m_keyPadding.table(tensors.positions, true);
        m_queryPositions = m_keyPositions.gather(2, m_tokens.clamp_max(layout.mostKeys() - 1));
        if (!layout.batch().positions.empty() || layout.outputsOnly()) return;
        // All sequences have the same distances then, which saves most of the work on the bias.
        m_keyPositions = m_queryPositions = m_keyPositions.narrow(0, 0, 1);
    }

    at::Tensor context() const {
        const auto context = m_query.new_zeros(m_query.sizes());
        for (const auto& strip : stripsOf(m_layout))
            strip.ofQueries(context).copy_(times(probabilities(strip), factors(strip)).matmul(strip.ofKeys(m_value)));
        return m_queryPadding.pack(context);
    }

    void backward(const at::Tensor& gradient, const Projections& gradients) const {
        const auto ofContext = m_queryPadding.pad(gradient);
        const auto ofQuery = m_query.new_zeros(m_query.sizes());
        const auto ofKey = m_key.new_zeros(m_key.sizes());
        const auto ofValue = m_value.new_zeros(m_value.sizes());
        for (const auto& strip : stripsOf(m_layout)) {
            const auto weights = probabilities(strip);
            const auto kept = factors(strip);
            strip.ofKeys(ofValue).add_(times(weights, kept).mT().matmul(strip.ofQueries(ofContext)));
            const auto ofWeights = times(strip.ofQueries(ofContext).matmul(strip.ofKeys(m_value).mT()), kept);
            const auto ofScores = weights * (ofWeights - (ofWeights * weights).sum(3, true));
            strip.ofQueries(ofQuery).add_(ofScores.matmul(strip.ofKeys(m_key)), m_scale);
            strip.ofKeys(ofKey).add_(ofScores.mT().matmul(strip.ofQueries(m_query)), m_scale);
            if (!m_bias.gradient.defined()) continue;
            const auto rows = biasRows(strip);
            const auto ofBias = rows.size(0) == 1 ? ofScores.sum(0, true) : ofScores;
            m_kernels.addRows(m_bias.gradient, rows.flatten(), ofBias.permute({0, 2, 3, 1}).flatten(0, 2));
        }
        gradients.query.copy_(m_queryPadding.pack(ofQuery));
        gradients.key.copy_(m_keyPadding.pack(ofKey));
        gradients.value.copy_(m_keyPadding.pack(ofValue));
    }

private:
    static at::Tensor times(const at::Tensor& weights, const at::Tensor& factors) {
        return factors.defined() ? weights * factors : weights;
    }

    at::Tensor numbers(RowRange range) const {
        return at::arange(range.first, range.first + range.count, m_tokens.options());
    }

    at::Tensor distances(const Strip& strip) const {
        return strip.ofKeys(m_keyPositions).mT() - strip.ofQueries(m_queryPositions);
    }

    // As [sequences or 1, queries, keys].
    at::Tensor biasRows(const Strip& strip) const {
        return distances(strip).squeeze(1).clamp(-m_bias.reach(), m_bias.reach()) + m_bias.reach();
    }

    at::Tensor probabilities(const Strip& strip) const {
        const auto scores = strip.ofQueries(m_query).matmul(strip.ofKeys(m_key).mT()) * m_scale;
        if (m_bias.value.defined()) {
            const auto rows = biasRows(strip);
            scores.add_(m_bias.value.index_select(0, rows.flatten()).unflatten(0, rows.sizes()).permute({0, 3, 1, 2}));
        }
        const auto keys = numbers(strip.keys);
        auto hidden = keys.ge(strip.ofQueries(m_prefixes)).logical_and(keys.ne(strip.ofQueries(m_tokens)));
        if (const auto window = m_layout.shape().slidingWindow; window > 0)
            hidden = hidden.logical_or(distances(strip).abs().ge(window));
        // Finite, since a padding query may see no key at all.
        return scores.masked_fill_(hidden, std::numeric_limits<float>::lowest()).softmax(3);
    }

    // Undefined without dropout.
    at::Tensor factors(const Strip& strip) const {
        if (!m_dropout.active()) return {};
        if (!m_kernels.dropsByIndex()) {
            auto own = m_dropout;
            own.offset += static_cast<std::uint32_t>(strip.queries.first);
            return m_kernels.dropout(
                m_query.new_ones({m_layout.sequences(), m_layout.heads(), strip.queries.count, strip.keys.count}), own);
        }
        const auto heads = numbers({0, m_layout.sequences() * m_layout.heads()}).view({-1, m_layout.heads(), 1, 1});
        const auto queries = heads * m_layout.mostQueries() + numbers(strip.queries).unsqueeze(1);
        return dropoutFactors(queries * m_layout.mostKeys() + numbers(strip.keys), m_dropout);
    }

    const Kernels& m_kernels;
    const AttentionLayout& m_layout;
    Dropout m_dropout;
    DistanceBias m_bias;
    double m_scale;
    Padding m_queryPadding;
    Padding m_keyPadding;
    at::Tensor m_query;
    at::Tensor m_key;
    at::Tensor m_value;
    at::Tensor m_tokens;
    at::Tensor m_prefixes;
    at::Tensor m_queryPositions;
    at::Tensor m_keyPositions;
};

}

Attended Kernels::attend(const Projections& inputs, const AttentionLayout& layout, Dropout dropout,
                         const DistanceBias& bias) const {
    return {.context = PaddedAttention(*this, inputs, layout, dropout, bias).context()};
}

void Kernels::attendBackward(const at::Tensor& gradient, const Projections& inputs, const Attended& /*attended*/,
                             const AttentionLayout& layout, Dropout dropout, const DistanceBias& bias,
                             const Projections& gradients) const {
    PaddedAttention(*this, inputs, layout, dropout, bias).backward(gradient, gradients);
}

at::Tensor Kernels::attendCached(const at::Tensor& query, const at::Tensor& cache, RowLists seen,
                                 const AttentionShape& shape, const at::Tensor& biases) const {
    std::int64_t longest = 0;
    for (std::int64_t i = 0; i < seen.size(); ++i) longest = std::max(longest, std::ssize(seen.of(i)));
    std::vector<std::int64_t> padded(seen.size() * longest, -1);
    for (std::int64_t i = 0; i < seen.size(); ++i) std::ranges::copy(seen.of(i), padded.begin() + i * longest);
    const auto rows = uploaded(padded, query.device());
    // Keys and values are [queries, keys, key heads, 1, width], and queries [queries, 1, key heads, group, width].
    const auto stored =
        cache.index_select(0, rows.clamp_min(0)).view({seen.size(), longest, 2, shape.keyValueHeads, 1, -1}).unbind(2);
    const auto width = stored[0].size(4);
    auto scores = (stored[0] * query.reshape({seen.size(), 1, shape.keyValueHeads, -1, width})).sum(4, true) /
                  std::sqrt(static_cast<double>(width));
    if (biases.defined()) {
        const auto starts = uploaded({seen.starts.begin(), seen.starts.end() - 1}, query.device());
        const auto places = (starts.unsqueeze(1) + at::arange(longest, starts.options())).clamp_max(biases.size(0) - 1);
        scores = scores + biases.index_select(0, places.flatten()).view(scores.sizes());
    }
    const auto probabilities = scores.masked_fill(rows.lt(0).view({-1, longest, 1, 1, 1}), -INFINITY).softmax(1);
    return (probabilities * stored[1]).sum(1).flatten(1);
}

}
