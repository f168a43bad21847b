#pragma once

#include "core/text/aligned_text.h"
#include "core/text/declared_step.h"

#include <functional>

namespace trainyard {

// The parts of a text that the model cuts up one by one. None is empty.
struct Words {
    explicit Words(AlignedText whole) : text(std::move(whole)) {
        if (text.size() > 0) ranges.push_back({0, text.size()});
    }

    AlignedText text;
    std::vector<ByteRange> ranges;
};

struct PreTokenizer {
    std::function<void(Words&)> split;
    bool needsOffsets = false;
    bool spaceStartsWord = false;
};

// Throws std::invalid_argument, naming the step or option, if it is not supported.
PreTokenizer makePreTokenizer(const DeclaredStep& step);

// Splits at white space, and makes a word of each punctuation mark.
void splitAsBert(Words& words);

}
