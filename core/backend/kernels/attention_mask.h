#pragma once

#include <cstdint>

namespace trainyard::backend {

// Each token of a sequence attends to itself and to a prefix of the sequence. In infilling a sequence is a source,
// then target tokens, then queries. Otherwise it is all source.
struct AttentionMask {
    std::int64_t source = 0;
    std::int64_t firstQuery = 0;
    std::int64_t length = 0;

    // The prefix's length. A source token sees the source, a target token everything before it, and a query
    // everything before the target token that it predicts.
    std::int64_t prefix(std::int64_t token) const {
        if (token < source) return source;
        return token + 1 - (token < firstQuery ? 0 : length - firstQuery);
    }
};

}
