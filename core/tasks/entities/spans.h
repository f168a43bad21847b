#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard {

// A range of a text's UTF-8 bytes. Users see characters instead, which CharacterOffsets counts.
struct TextRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
    bool overlaps(const TextRange& other) const { return begin < other.end && other.begin < end; }
    bool operator==(const TextRange&) const = default;
};

struct Entity {
    TextRange range;
    std::string type;
    double score = 1;  // of a prediction: the mean probability of its words' tags

    bool operator==(const Entity&) const = default;
};

// In the order of the text. No two overlap.
using Entities = std::vector<Entity>;

// What a data file says about one text.
struct EntityAnnotation {
    Entities entities;
    std::vector<TextRange> tokens;  // if the file gives tokens; the text is then those, joined by spaces

    bool operator==(const EntityAnnotation&) const = default;
};

}
