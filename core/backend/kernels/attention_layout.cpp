#include "core/backend/kernels/attention_layout.h"

#include <algorithm>
#include <numeric>

namespace trainyard::backend {

AttentionLayout::AttentionLayout(const Batch& batch, std::int64_t heads, bool outputsOnly)
    : m_batch(batch), m_heads(heads), m_mostKeys(batch.shard.longestRow),
      m_mostQueries(std::max<std::int64_t>(1, outputsOnly ? batch.shard.mostOutputs : m_mostKeys)) {
    if (outputsOnly) {
        m_attendingRows = outputRowsOf(batch);
    } else {
        m_attendingRows.resize(batch.tokens.size());
        std::iota(m_attendingRows.begin(), m_attendingRows.end(), 0);
    }
    for (std::int64_t s = 0; s < sequences(); ++s) {
        m_queryRows.push_back(m_queryRows.back() + (outputsOnly ? batch.outputsOf(s) : keys(s)));
        m_mostKeys = std::max(m_mostKeys, keys(s));
        m_mostQueries = std::max(m_mostQueries, queries(s));
    }
}

AttentionMask AttentionLayout::mask(std::int64_t sequence) const {
    const auto length = keys(sequence);
    const auto infill = isMasked() ? m_batch.infills[sequence] : Infill{.sourceLength = length};
    return {.source = infill.sourceLength, .firstQuery = length - infill.queries, .length = length};
}

}
