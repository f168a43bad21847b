#include "core/data/examples.h"

#include "core/base/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace trainyard {

std::vector<std::string_view> Example::sources() const {
    std::vector<std::string_view> all{text};
    if (pair) all.emplace_back(*pair);
    all.insert(all.end(), furtherTexts.begin(), furtherTexts.end());
    return all;
}

Example exampleOf(Strings sources) {
    Example example{.text = std::move(sources.front())};
    if (sources.size() > 1) example.pair = std::move(sources[1]);
    if (sources.size() > 2) example.furtherTexts.assign(sources.begin() + 2, sources.end());
    return example;
}

Examples withOneTargetEach(Examples rows) {
    Examples single;
    for (auto& row : rows)
        for (auto& target : std::exchange(row.targets, {})) single.emplace_back(row).targets = {std::move(target)};
    return single;
}

std::vector<std::int64_t> labelCounts(const Examples& rows, std::size_t labels) {
    std::vector<std::int64_t> counts(labels);
    for (const auto& row : rows)
        for (const int label : row.labels) ++counts[label];
    return counts;
}

Examples holdOut(Examples& rows, std::size_t labels, double fraction, std::int64_t seed) {
    if (fraction <= 0) return {};
    auto remaining = labelCounts(rows, labels);
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    shuffle(order, randomKey(seed, RandomStream::Split, 0));

    // Group the rows by their rarest label, then take them in order of their relative position in their group.
    // That holds out the same fraction of every group, to within one row.
    std::vector<std::vector<std::size_t>> groups(labels + 1);
    for (const auto row : order) {
        const auto rarest = std::ranges::min_element(rows[row].labels, {}, [&](int label) { return remaining[label]; });
        groups[rarest == rows[row].labels.end() ? labels : *rarest].push_back(row);
    }
    std::vector<double> depth(rows.size());
    for (const auto& group : groups)
        for (std::size_t i = 0; i < group.size(); ++i)
            depth[group[i]] = (static_cast<double>(i) + 0.5) / static_cast<double>(group.size());
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return depth[row]; });

    auto wanted = std::min(std::max(1LL, std::llround(fraction * static_cast<double>(rows.size()))),
                           static_cast<long long>(rows.size()) - 1);
    std::vector<bool> held(rows.size());
    for (const auto row : order) {
        if (wanted <= 0) break;
        if (std::ranges::any_of(rows[row].labels, [&](int label) { return remaining[label] == 1; })) continue;
        for (const int label : rows[row].labels) --remaining[label];
        held[row] = true;
        --wanted;
    }
    Examples kept;
    Examples heldOut;
    for (std::size_t row = 0; row < rows.size(); ++row) (held[row] ? heldOut : kept).push_back(std::move(rows[row]));
    rows = std::move(kept);
    return heldOut;
}

}
