#include "core/compare/common_labels.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

namespace trainyard {
namespace {

// Every name that the data may have for a label, with the label's place. A former name overrules a present one,
// as when two labels have swapped names.
std::map<std::string, std::size_t> placesByNameInData(const LabelSet& labels, std::size_t offset) {
    std::map<std::string, std::size_t> present;
    for (std::size_t label = 0; label < labels.names.size(); ++label) present[labels.names[label]] = offset + label;
    auto places = present;
    for (const auto& [former, name] : labels.formerNames)
        if (present.contains(name)) places[former] = present.at(name);
    return places;
}

}

CommonLabels::CommonLabels(const LabelSet& preferred, const LabelSet& other) {
    auto all = preferred.names;
    all.insert(all.end(), other.names.begin(), other.names.end());
    // A forest whose roots are the earliest places, which are those of `preferred`.
    std::vector<std::size_t> parents(all.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&](std::size_t place) {
        while (parents[place] != place) place = parents[place];
        return place;
    };
    const auto others = placesByNameInData(other, preferred.names.size());
    for (const auto& [name, place] : placesByNameInData(preferred, 0)) {
        if (!others.contains(name)) continue;
        const auto [low, high] = std::minmax({rootOf(place), rootOf(others.at(name))});
        parents[high] = low;
    }
    std::set<std::string> names;
    for (std::size_t place = 0; place < all.size(); ++place) {
        const auto& common = all[rootOf(place)];
        m_commonNames.at(place < preferred.names.size() ? 0 : 1)[all[place]] = common;
        names.insert(common);
    }
    m_names.assign(names.begin(), names.end());
}

Strings CommonLabels::translated(const Strings& labels, bool ofPreferred) const {
    std::set<std::string> names;
    for (const auto& label : labels) names.insert(m_commonNames.at(ofPreferred ? 0 : 1).at(label));
    return {names.begin(), names.end()};
}

bool CommonLabels::changesAny() const {
    return std::ranges::any_of(m_commonNames | std::views::join,
                               [](const auto& each) { return each.first != each.second; });
}

Strings CommonLabels::unshared() const {
    std::array<std::set<std::string>, 2> given;
    for (std::size_t side = 0; side < given.size(); ++side)
        for (const auto& [own, common] : m_commonNames.at(side)) given.at(side).insert(common);
    Strings names;
    std::ranges::set_symmetric_difference(given[0], given[1], std::back_inserter(names));
    return names;
}

}
