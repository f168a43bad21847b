#pragma once

#include "core/data/examples.h"

#include <array>
#include <map>

namespace trainyard {

// One set of names for the labels of two models, whose corrections may have renamed or merged them differently.
// Labels that either has merged are one label for both, since that one cannot tell them apart.
class CommonLabels {
public:
    // The names of `preferred` are used where they can be.
    CommonLabels(const LabelSet& preferred, const LabelSet& other);

    // These are in ascending order, with no repeats.
    const Strings& names() const { return m_names; }
    Strings translated(const Strings& labels, bool ofPreferred) const;
    // Whether the labels of either had to be renamed or merged.
    bool changesAny() const;
    // Those that only one of the models can give.
    Strings unshared() const;

private:
    std::array<std::map<std::string, std::string>, 2> m_commonNames;  // of the preferred labels, and of the others
    Strings m_names;
};

}
