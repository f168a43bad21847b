#include "core/backend/kernels/attention_layout.h"

#include <algorithm>
#include <numeric>

namespace trainyard::backend {

std::vector<std::int64_t> tokenPositions(const Batch& batch) {
    std::vector<std::int64_t> positions(batch.tokens.size());
    for (std::int64_t row = 0; row < batch.rows(); ++row)
        std::iota(positions.begin() + batch.offsets[row], positions.begin() + batch.offsets[row + 1], 0);
    std::ranges::copy(batch.positions, positions.begin());
    return positions;
}

AttentionLayout::AttentionLayout(const Batch& batch, const AttentionShape& shape, bool outputsOnly)
    : m_batch(batch), m_shape(shape), m_outputsOnly(outputsOnly), m_mostKeys(batch.shard.longestRow),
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

AttentionMask AttentionLayout::mask(std::int64_t sequence) const {
    const auto length = keys(sequence);
    const auto infill = m_batch.infills.empty() ? Infill{.sourceLength = length} : m_batch.infills[sequence];
    return {.source = infill.sourceLength, .firstQuery = length - infill.queries, .length = length};
}

}
