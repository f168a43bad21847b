#pragma once

#include "core/base/hash.h"

#include <utility>
#include <vector>

namespace trainyard {

// Each use of the run's seed draws from a stream of its own.
enum class RandomStream : std::uint64_t {
    Split = 1,
    BatchOrder = 2,
    Dropout = 3,
    Sweep = 4,
    Noise = 5,
    Folds = 6,
    Bootstrap = 7
};

constexpr std::uint64_t randomKey(std::int64_t seed, RandomStream stream, std::int64_t counter) {
    return mixKey(mixKey(seed, static_cast<std::uint64_t>(stream)), counter);
}

// Unlike std::shuffle, this gives the same order with every standard library.
template <typename T>
void shuffle(std::vector<T>& items, std::uint64_t key) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[mixKey(key, i) % i]);
}

}
