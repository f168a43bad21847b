#pragma once

#include "core/base/hash.h"

#include <cstdint>

namespace trainyard::backend {

// Counter-based dropout: a hash of the key and an element's index decides whether it is dropped. So no mask is stored
// for the backward pass and no generator state for a resume, and the thread count plays no part.
struct Dropout {
    static constexpr std::uint32_t firstMultiplier = 0x7feb352dU;
    static constexpr std::uint32_t secondMultiplier = 0x846ca68bU;

    Dropout() = default;
    Dropout(double rate, std::uint64_t key)
        : threshold(static_cast<std::uint32_t>(rate * 0x1p32)), scale(static_cast<float>(1 / (1 - rate))),
          offset(static_cast<std::uint32_t>(key)), salt(static_cast<std::uint32_t>(key >> 32U)) {}

    bool active() const { return threshold != 0; }
    double rate() const { return threshold / 0x1p32; }

    float factor(std::uint32_t index) const {
        std::uint32_t hash = index + offset;
        hash = (hash ^ (hash >> 16U)) * firstMultiplier;
        hash = (hash ^ (hash >> 15U) ^ salt) * secondMultiplier;
        return (hash ^ (hash >> 16U)) >= threshold ? scale : 0.0F;
    }

    std::uint32_t threshold = 0;
    float scale = 1;
    std::uint32_t offset = 0;
    std::uint32_t salt = 0;
};

}
