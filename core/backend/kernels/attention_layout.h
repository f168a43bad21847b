#pragma once

#include "core/backend/kernels/attention_mask.h"
#include "core/tensor/batch.h"

#include <span>

namespace trainyard::backend {

// Finds each sequence among a batch's packed keys and queries. The batch has to outlive it.
class AttentionLayout {
public:
    // With `outputsOnly`, as in the last layer, only the tokens that the head reads attend.
    AttentionLayout(const Batch& batch, std::int64_t heads, bool outputsOnly);

    std::int64_t heads() const { return m_heads; }
    std::int64_t sequences() const { return m_batch.rows(); }
    bool isMasked() const { return !m_batch.infills.empty(); }
    AttentionMask mask(std::int64_t sequence) const;

    std::int64_t keys(std::int64_t sequence) const { return m_batch.lengthOf(sequence); }
    std::int64_t queries(std::int64_t sequence) const { return m_queryRows[sequence + 1] - m_queryRows[sequence]; }
    std::int64_t firstKeyRow(std::int64_t sequence) const { return m_batch.offsets[sequence]; }
    std::int64_t firstQueryRow(std::int64_t sequence) const { return m_queryRows[sequence]; }
    // The packed row of each token that attends.
    const std::vector<std::int64_t>& attendingRows() const { return m_attendingRows; }

    // Dropout counts the probabilities as if all sequences of all ranks were padded to these.
    std::int64_t mostKeys() const { return m_mostKeys; }
    std::int64_t mostQueries() const { return m_mostQueries; }
    std::int64_t probabilitiesBefore() const { return m_batch.shard.rowsBefore * m_heads * m_mostQueries * m_mostKeys; }

private:
    const Batch& m_batch;
    std::int64_t m_heads;
    std::vector<std::int64_t> m_queryRows{0};
    std::vector<std::int64_t> m_attendingRows;
    std::int64_t m_mostKeys;
    std::int64_t m_mostQueries;
};

// For each query, the rows of a cache that it attends to.
struct RowLists {
    std::span<const std::int64_t> rows;
    std::span<const std::int64_t> starts;  // one more than there are queries

    std::int64_t size() const { return std::ssize(starts) - 1; }
    std::span<const std::int64_t> of(std::int64_t query) const {
        return rows.subspan(starts[query], starts[query + 1] - starts[query]);
    }
};

}
