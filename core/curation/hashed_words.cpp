#include "core/curation/hashed_words.h"

#include "core/curation/text_keys.h"
#include "core/text/unicode.h"

#include <cmath>

namespace trainyard {
namespace {

// The scripts from here on are written without spaces, so each character counts as a word.
constexpr char32_t firstIdeograph = 0x2e80;

void addHashed(std::vector<float>& vector, std::string_view feature, float weight) {
    const auto key = keyOfText(feature);
    // The sign makes features that share a place cancel on average.
    vector[key % vector.size()] += (key >> 63U) == 0 ? weight : -weight;
}

void addHashedWord(std::vector<float>& vector, std::string_view word) {
    if (word.empty()) return;
    const auto marked = "<" + lowerAscii(word) + ">";
    addHashed(vector, marked, 1);
    std::vector<ByteRange> letters;
    forEachCodePoint(marked, [&](char32_t /*character*/, ByteRange bytes) { letters.push_back(bytes); });
    if (letters.size() <= 3) return;
    const float weight = 1 / std::sqrt(static_cast<float>(letters.size() - 2));
    for (std::size_t first = 0; first + 2 < letters.size(); ++first) {
        const auto begin = letters[first].begin;
        addHashed(vector, std::string_view(marked).substr(begin, letters[first + 2].end - begin), weight);
    }
}

}

std::vector<float> hashedWordsOf(std::string_view text) {
    std::vector<float> vector(hashedWordsWidth);
    std::size_t start = 0;
    forEachCodePoint(text, [&](char32_t character, ByteRange bytes) {
        const bool standsAlone = character >= firstIdeograph;
        if (isWordCharacter(character) && !standsAlone) return;
        addHashedWord(vector, text.substr(start, bytes.begin - start));
        if (standsAlone) addHashedWord(vector, text.substr(bytes.begin, bytes.size()));
        start = bytes.end;
    });
    addHashedWord(vector, text.substr(start));
    return vector;
}

}
