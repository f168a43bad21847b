#pragma once

#include "core/backend/kernels/attention_mask.h"
#include "core/tensor/batch.h"

#include <span>
#include <vector>

namespace trainyard::backend {

struct BatchTensors;

struct RowRange {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

struct AttentionShape {
    std::int64_t heads = 0;
    std::int64_t keyValueHeads = 0;  // each serves heads / keyValueHeads neighbouring query heads
    std::int64_t slidingWindow = 0;  // see BlockSpec
};

// Each packed token's position in its sequence, from 0.
std::vector<std::int64_t> tokenPositions(const Batch& batch);

AttentionMask attentionMaskOf(const Batch& batch, std::int64_t sequence);

// Finds each sequence among a batch's packed keys and queries. The batch and its tensors have to outlive it.
class AttentionLayout {
public:
    // With `outputsOnly`, as in the last block, only the batch's output rows have queries.
    AttentionLayout(const Batch& batch, const BatchTensors& tensors, const AttentionShape& shape, bool outputsOnly);

    const Batch& batch() const { return m_batch; }
    const BatchTensors& tensors() const { return m_tensors; }
    const AttentionShape& shape() const { return m_shape; }
    std::int64_t heads() const { return m_shape.heads; }
    std::int64_t sequences() const { return m_batch.rows(); }
    bool outputsOnly() const { return m_outputsOnly; }
    // Whether every token has one query, in order.
    bool queriesAreAllTokens() const;
    AttentionMask mask(std::int64_t sequence) const { return attentionMaskOf(m_batch, sequence); }

    std::int64_t keys(std::int64_t sequence) const { return m_batch.lengthOf(sequence); }
    std::int64_t queries(std::int64_t sequence) const { return m_queryRows[sequence + 1] - m_queryRows[sequence]; }
    std::int64_t firstKeyRow(std::int64_t sequence) const { return m_batch.offsets[sequence]; }
    std::int64_t firstQueryRow(std::int64_t sequence) const { return m_queryRows[sequence]; }
    // For each of the sequence's queries, which of its tokens that is.
    std::span<const std::int64_t> queryTokens(std::int64_t sequence) const {
        return std::span(m_queryTokens).subspan(m_outputsOnly ? firstQueryRow(sequence) : 0, queries(sequence));
    }

    // The position of each of the sequence's tokens, on which windows and biases depend. Empty if they count from 0.
    std::span<const std::int64_t> positions(std::int64_t sequence) const {
        if (m_batch.positions.empty()) return {};
        return std::span(m_batch.positions).subspan(firstKeyRow(sequence), keys(sequence));
    }
    std::int64_t position(std::int64_t sequence, std::int64_t token) const {
        return m_batch.positions.empty() ? token : m_batch.positions[firstKeyRow(sequence) + token];
    }
    // A range of the sequence's keys, outside which these queries of it see none. There is at least one query.
    RowRange keysSeen(std::int64_t sequence, RowRange queries) const;

    // Dropout counts the probabilities as if all sequences of all ranks were padded to these.
    std::int64_t mostKeys() const { return m_mostKeys; }
    std::int64_t mostQueries() const { return m_mostQueries; }
    std::int64_t probabilitiesBefore() const { return m_batch.shard.rowsBefore * heads() * m_mostQueries * m_mostKeys; }

private:
    const Batch& m_batch;
    const BatchTensors& m_tensors;
    AttentionShape m_shape;
    bool m_outputsOnly;
    std::vector<std::int64_t> m_queryRows{0};
    std::vector<std::int64_t> m_queryTokens;  // if every token has a query, all sequences share one list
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
