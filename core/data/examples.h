#pragma once

#include "core/base/strings.h"

#include <cstdint>

namespace trainyard {

struct LabelSet {
    Strings names;
    bool multiLabel = false;
    bool byPosition = false;  // the data gives positions in `names`, not the names
};

struct Example {
    std::string text;
    std::optional<std::string> pair;
    std::vector<int> labels;  // ascending
    std::int64_t line = 0;
};

using Examples = std::vector<Example>;

// How many rows have each label.
std::vector<std::int64_t> labelCounts(const Examples& rows, std::size_t labels);

// Moves a share of each label's rows out of `rows`, in file order. A label's last row always stays.
Examples holdOut(Examples& rows, std::size_t labels, double fraction, std::int64_t seed);

}
