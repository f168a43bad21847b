#pragma once

#include "core/backend/kernels/attention_layout.h"

namespace trainyard::backend {

// Packed tokens that continue a sequence. Several segments may continue the same earlier ones.
struct CausalSegment {
    RowRange rows;
    std::vector<RowRange> earlier;  // the sequence so far, in order

    std::int64_t tokensBefore() const {
        std::int64_t count = 0;
        for (const auto& range : earlier) count += range.count;
        return count;
    }
    // The tokens that it sees, in order.
    std::vector<RowRange> keyRanges() const {
        auto ranges = earlier;
        ranges.push_back(rows);
        return ranges;
    }
};

// Each token attends to itself and to all before it in its sequence. Every token is in exactly one segment.
struct CausalLayout {
    AttentionShape shape;
    std::vector<CausalSegment> segments;
    // Dropout counts the probabilities as [token, head, key], with this many keys.
    std::int64_t mostKeys = 0;
    const BatchTensors* tensors = nullptr;
};

}
