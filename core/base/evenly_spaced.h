#pragma once

#include <algorithm>
#include <vector>

namespace trainyard {

// All the items, or `most` of them from the start to the end.
template <typename Item>
std::vector<Item> evenlySpaced(const std::vector<Item>& items, std::size_t most) {
    const auto count = std::min(most, items.size());
    std::vector<Item> chosen;
    chosen.reserve(count);
    for (std::size_t i = 0; i < count; ++i) chosen.push_back(items[i * items.size() / count]);
    return chosen;
}

}
