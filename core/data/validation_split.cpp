#include "core/data/validation_split.h"

#include "core/base/random.h"
#include "core/data/rarest_label.h"

#include <cmath>
#include <format>
#include <numeric>
#include <unordered_map>

namespace trainyard {
namespace {

// For the first row of each set that has to stay together, all its rows. For the others, none.
using RowSets = std::vector<std::vector<std::size_t>>;

RowSets eachRowAlone(const Examples& rows) {
    RowSets sets(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) sets[row] = {row};
    return sets;
}

template <typename KeyOf>
RowSets rowsByKey(std::size_t count, const KeyOf& keyOf) {
    RowSets sets(count);
    std::unordered_map<decltype(keyOf(count)), std::size_t> firstRows;
    for (std::size_t row = 0; row < count; ++row)
        sets[firstRows.try_emplace(keyOf(row), row).first->second].push_back(row);
    return sets;
}

// Groups the rows by their rarest label, and orders them by their relative position in their group. So any start of
// the order holds the same fraction of every group, to within one row.
std::vector<std::size_t> stratifiedOrder(const Examples& rows, const std::vector<std::int64_t>& counts,
                                         std::int64_t seed) {
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    shuffle(order, randomKey(seed, RandomStream::Split, 0));
    std::vector<std::vector<std::size_t>> groups(counts.size() + 1);
    for (const auto row : order) {
        const int rarest = rarestLabel(rows[row].labels, counts);
        (rarest < 0 ? groups.back() : groups[rarest]).push_back(row);
    }
    std::vector<double> depth(rows.size());
    for (const auto& group : groups)
        for (std::size_t i = 0; i < group.size(); ++i)
            depth[group[i]] = (static_cast<double>(i) + 0.5) / static_cast<double>(group.size());
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return depth[row]; });
    return order;
}

Examples takeHeldRows(Examples& rows, const std::vector<bool>& held) {
    Examples kept;
    Examples heldOut;
    for (std::size_t row = 0; row < rows.size(); ++row) (held[row] ? heldOut : kept).push_back(std::move(rows[row]));
    rows = std::move(kept);
    return heldOut;
}

Examples holdOutSets(Examples& rows, const RowSets& sets, std::size_t labels, double fraction, std::int64_t seed) {
    auto remaining = labelCounts(rows, labels);
    const auto asked = std::min<std::int64_t>(std::max(1LL, std::llround(fraction * static_cast<double>(rows.size()))),
                                              std::ssize(rows) - 1);
    auto wanted = asked;
    std::vector<bool> held(rows.size());
    for (const auto first : stratifiedOrder(rows, remaining, seed)) {
        if (wanted <= 0) break;
        const auto& set = sets[first];
        const bool isOnlyChance = wanted == asked && set.size() * 2 <= rows.size();
        if (std::ssize(set) > wanted && !isOnlyChance) continue;
        std::map<int, std::int64_t> taken;
        for (const auto row : set)
            for (const int label : rows[row].labels) ++taken[label];
        if (std::ranges::any_of(taken, [&](const auto& each) { return remaining[each.first] == each.second; }))
            continue;
        for (const auto& [label, count] : taken) remaining[label] -= count;
        for (const auto row : set) held[row] = true;
        wanted -= std::ssize(set);
    }
    return takeHeldRows(rows, held);
}

// Deals the sets out label by label, each to the fold that has the fewest rows, and takes those of data.fold.
Examples holdOutFold(Examples& rows, const RowSets& sets, std::size_t labels, const Config& config) {
    const auto& data = config.data;
    if (data.fold > data.foldCount)
        throw config.errorAt("data.fold",
                             std::format("data.fold is {}, but data.fold_count is {}", data.fold, data.foldCount),
                             std::format("Use from 1 to {}", data.foldCount));
    std::vector<std::size_t> firstRows;
    for (std::size_t row = 0; row < sets.size(); ++row)
        if (!sets[row].empty()) firstRows.push_back(row);
    if (std::ssize(firstRows) < data.foldCount)
        throw config.errorAt("data.fold_count",
                             std::format("{} cannot be dealt into {} folds",
                                         countOf(firstRows.size(), "different text"), data.foldCount),
                             "Use fewer folds");
    const auto counts = labelCounts(rows, labels);
    shuffle(firstRows, randomKey(config.seed, RandomStream::Folds, 1));
    std::ranges::stable_sort(firstRows, {}, [&](std::size_t row) { return rarestLabel(rows[row].labels, counts); });
    std::vector<std::size_t> sizes(data.foldCount);
    std::vector<bool> held(rows.size());
    for (const auto first : firstRows) {
        const auto smallest = std::ranges::min_element(sizes);
        *smallest += sets[first].size();
        for (const auto row : sets[first]) held[row] = smallest - sizes.begin() + 1 == data.fold;
    }
    return takeHeldRows(rows, held);
}

Examples holdOutSetsOrRows(Examples& rows, const RowSets& sets, std::size_t labels, const Config& config,
                           Strings& warnings) {
    if (config.data.fold > 0) return holdOutFold(rows, sets, labels, config);
    const double fraction = config.data.validFraction;
    auto held = holdOutSets(rows, sets, labels, fraction, config.seed);
    if (!held.empty()) return held;
    held = holdOut(rows, labels, fraction, config.seed);
    if (!held.empty())
        warnings.emplace_back("There are too few different texts to hold any out, so the validation rows repeat "
                              "training rows, and their scores will be too high");
    return held;
}

}

Examples holdOut(Examples& rows, std::size_t labels, double fraction, std::int64_t seed) {
    return fraction <= 0 ? Examples() : holdOutSets(rows, eachRowAlone(rows), labels, fraction, seed);
}

Examples holdOutForValidation(Examples& rows, std::size_t labels, const Config& config, Strings& warnings) {
    const double fraction = config.data.validFraction;
    if (config.data.fold == 0 && (fraction <= 0 || config.data.readsAsFirstRelease()))
        return holdOut(rows, labels, fraction, config.seed);
    const auto sets = rowsByKey(rows.size(), [&](std::size_t row) { return likenessOf(rows[row]); });
    return holdOutSetsOrRows(rows, sets, labels, config, warnings);
}

Examples holdOutGroups(Examples& rows, const std::vector<std::uint64_t>& groupOfRow, const Config& config,
                       Strings& warnings) {
    if (config.data.fold == 0 && config.data.validFraction <= 0) return {};
    const auto sets = rowsByKey(rows.size(), [&](std::size_t row) { return groupOfRow[row]; });
    return holdOutSetsOrRows(rows, sets, 0, config, warnings);
}

}
