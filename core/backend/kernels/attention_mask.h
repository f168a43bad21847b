#pragma once

#include <cstdint>

namespace trainyard::backend {

// What each token of a sequence attends to: itself and a prefix from the start.
struct AttentionMask {
    std::int64_t source = 0;
    std::int64_t firstQuery = 0;
    std::int64_t length = 0;

    // The source sees the source, a target token all before it, and a query all before the slot that it fills.
    std::int64_t prefix(std::int64_t token) const {
        if (token < source) return source;
        return token + 1 - (token < firstQuery ? 0 : length - firstQuery);
    }
};

}
