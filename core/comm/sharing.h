#pragma once

#include "core/base/strings.h"
#include "core/comm/peers.h"

#include <cstdint>
#include <cstring>
#include <functional>

// Work that all ranks do at the same point.
namespace trainyard {

// If `work` throws on any rank, the first such rank's error is thrown on all.
void together(Peers& peers, const std::function<void()>& work);
// The same, one rank after another.
void inTurn(Peers& peers, const std::function<void()>& work);

struct Share {
    std::int64_t first = 0;
    std::int64_t end = 0;
};

// This rank's contiguous range of `count` items. It may be empty.
inline Share shareOf(const Peers& peers, std::int64_t count) {
    return {count * peers.rank() / peers.size(), count * (peers.rank() + 1) / peers.size()};
}

// All ranks' values, concatenated in rank order.
template <typename Number>
std::vector<Number> gathered(Peers& peers, std::vector<Number> own) {
    if (peers.size() == 1) return own;
    const auto bytes = join(peers.gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(Number)}), "");
    own.resize(bytes.size() / sizeof(Number));
    if (!bytes.empty()) std::memcpy(own.data(), bytes.data(), bytes.size());
    return own;
}
Strings gathered(Peers& peers, Strings own);

// Has each rank do `work` on its share of the rows, and gives all ranks all the results, in the rows' order.
template <typename Work>
auto sharedOut(Peers& peers, std::span<const std::int64_t> rows, const Work& work) {
    const auto [first, end] = shareOf(peers, std::ssize(rows));
    decltype(work(rows)) own;
    together(peers, [&] { own = work(rows.subspan(first, end - first)); });
    return gathered(peers, std::move(own));
}

}
