#include "core/curation/text_keys.h"

#include "core/base/hash.h"

#include <algorithm>

namespace trainyard {

// FNV-1a, mixed so that its low bits are as good as its high ones.
TextKey keyOfText(std::string_view text) {
    TextKey key = 0xcbf29ce484222325U;
    for (const unsigned char byte : text) key = (key ^ byte) * 0x100000001b3U;
    return mixKey(key, text.size());
}

std::vector<TextKey> keysOf(const Examples& rows, std::int64_t seed, const Watcher& watcher) {
    constexpr std::size_t rowsPerReport = 8192;
    std::vector<TextKey> keys;
    keys.reserve(rows.size());
    for (const auto& row : rows) {
        if (keys.size() % rowsPerReport == 0) watcher.report({"Finding repeats", std::ssize(keys), std::ssize(rows)});
        const bool hasOnlyTarget = row.text.empty() && !row.targets.empty();
        keys.push_back(mixKey(keyOfText(hasOnlyTarget ? row.targets.front() : likenessOf(row)), seed));
    }
    return keys;
}

std::vector<std::int64_t> sampleByKey(std::vector<std::int64_t> rows, std::span<const TextKey> keys,
                                      std::int64_t most) {
    if (std::ssize(rows) > most) {
        std::ranges::nth_element(rows, rows.begin() + most, {},
                                 [&](std::int64_t row) { return std::pair(keys[row], row); });
        rows.resize(most);
    }
    std::ranges::sort(rows);
    return rows;
}

}
