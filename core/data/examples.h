#pragma once

#include "core/base/strings.h"
#include "core/data/annotation.h"

#include <cstdint>

namespace trainyard {

using FormerNames = std::vector<std::pair<std::string, std::string>>;

struct LabelSet {
    Strings names;
    bool multiLabel = false;
    bool byPosition = false;  // the data gives positions in `names`, not the names
    // If corrections have changed the labels: each that the data has, in order, with its name now, or none if it is
    // gone. Positions in the data are then positions in this.
    FormerNames formerNames;
};

enum class Split { Validation, Test };

struct Example {
    std::string text;
    std::optional<std::string> pair;
    std::vector<int> labels;  // ascending
    std::int64_t line = 0;
    Strings furtherTexts;  // a third source and more
    Strings targets;
    Annotation annotation;
    std::string context;  // what else the model reads, such as a conversation's earlier turns

    std::vector<std::string_view> sources() const;
};

// `sources` must not be empty.
Example exampleOf(Strings sources);

using Examples = std::vector<Example>;

Examples withOneTargetEach(Examples rows);
// How many rows have each label.
std::vector<std::int64_t> labelCounts(const Examples& rows, std::size_t labels);

// The row's texts and context without letter case and spacing. Two rows repeat each other if this is the same.
std::string likenessOf(const Example& row);

// Moves a share of each label's rows out of `rows`, in file order. A label's last row always stays.
Examples holdOut(Examples& rows, std::size_t labels, double fraction, std::int64_t seed);

}
