#include "core/backend/kernels/attention_layout.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

namespace trainyard::backend {

std::vector<std::int64_t> tokenPositions(const Batch& batch) {
    std::vector<std::int64_t> positions(batch.tokens.size());
    for (std::int64_t row = 0; row < batch.rows(); ++row)
        std::iota(positions.begin() + batch.offsets[row], positions.begin() + batch.offsets[row + 1], 0);
    std::ranges::copy(batch.positions, positions.begin());
    return positions;
}

AttentionMask attentionMaskOf(const Batch& batch, std::int64_t sequence) {
    const auto length = batch.lengthOf(sequence);
    const auto infill = batch.infills.empty() ? Infill{.sourceLength = length} : batch.infills[sequence];
    return {.source = infill.sourceLength, .firstQuery = length - infill.queries, .length = length};
}

AttentionLayout::AttentionLayout(const Batch& batch, const BatchTensors& tensors, const AttentionShape& shape,
                                 bool outputsOnly)
    : m_batch(batch), m_tensors(tensors), m_shape(shape), m_outputsOnly(outputsOnly),
      m_mostKeys(batch.shard.longestRow),
      m_mostQueries(std::max<std::int64_t>(1, outputsOnly ? batch.shard.mostOutputs : m_mostKeys)) {
    for (std::int64_t s = 0; s < sequences(); ++s) {
        m_queryRows.push_back(m_queryRows.back() + (outputsOnly ? batch.outputsOf(s) : keys(s)));
        m_mostKeys = std::max(m_mostKeys, keys(s));
        m_mostQueries = std::max(m_mostQueries, queries(s));
    }
    if (!outputsOnly) {
        m_queryTokens.resize(m_mostKeys);
        std::iota(m_queryTokens.begin(), m_queryTokens.end(), 0);
        return;
    }
    m_queryTokens = outputRowsOf(batch);
    for (std::int64_t s = 0; s < sequences(); ++s)
        for (auto row = m_queryRows[s]; row < m_queryRows[s + 1]; ++row) m_queryTokens[row] -= firstKeyRow(s);
}

bool AttentionLayout::queriesAreAllTokens() const {
    for (std::int64_t s = 0; m_outputsOnly && s < sequences(); ++s)
        if (!std::ranges::equal(queryTokens(s), std::views::iota(std::int64_t{0}, keys(s)))) return false;
    return true;
}

RowRange AttentionLayout::keysSeen(std::int64_t sequence, RowRange queries) const {
    const auto own = mask(sequence);
    std::int64_t end = 0;
    auto earliest = std::numeric_limits<std::int64_t>::max();
    auto latest = std::numeric_limits<std::int64_t>::min();
    for (const auto token : queryTokens(sequence).subspan(queries.first, queries.count)) {
        end = std::max({end, own.prefix(token), token + 1});
        earliest = std::min(earliest, position(sequence, token));
        latest = std::max(latest, position(sequence, token));
    }
    const auto window = m_shape.slidingWindow;
    if (window == 0) return {0, end};
    std::int64_t first = 0;
    if (const auto given = positions(sequence); given.empty()) {
        first = std::max(first, earliest - window + 1);
        end = latest + std::min(end - latest, window);
    } else {
        // They need not be in order. Both loops stop at a query's own key, at the latest.
        const auto isFar = [&](std::int64_t key) {
            return earliest - given[key] >= window || given[key] - latest >= window;
        };
        while (isFar(first)) ++first;
        while (isFar(end - 1)) --end;
    }
    return {first, end - first};
}

}
