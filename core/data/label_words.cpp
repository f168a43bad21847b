#include "core/data/label_words.h"

#include "core/text/unicode.h"

#include <set>

namespace trainyard {
namespace {

bool isUpperAscii(char32_t character) { return character >= 'A' && character <= 'Z'; }
bool isLowerAscii(char32_t character) { return character >= 'a' && character <= 'z'; }

}

std::string wordsOfLabel(const std::string& name) {
    Strings words{""};
    char32_t previous = 0;
    forEachCodePoint(name, [&](char32_t character, ByteRange bytes) {
        const bool separates = isPunctuation(character) || isWhiteSpace(character);
        if (separates || (isLowerAscii(previous) && isUpperAscii(character))) words.emplace_back();
        if (!separates) words.back() += lowerAscii(name.substr(bytes.begin, bytes.size()));
        previous = character;
    });
    std::erase(words, "");

    static const std::set<std::string> fillers{"label", "class", "category", "cat", "type", "topic", "cluster"};
    for (const auto& word : words) {
        std::string letters;
        forEachCodePoint(word, [&](char32_t character, ByteRange bytes) {
            if (isLetter(character)) letters += word.substr(bytes.begin, bytes.size());
        });
        const bool isFiller = fillers.contains(letters) && (words.size() > 1 || letters != word);
        if (letters.size() >= 3 && !isFiller) return join(words, " ");
    }
    return "";
}

Examples labelNameRows(const LabelSet& labels) {
    Examples rows;
    for (int label = 0; label < std::ssize(labels.names); ++label)
        if (auto words = wordsOfLabel(labels.names[label]); !words.empty())
            rows.push_back({.text = std::move(words), .labels = {label}});
    return rows;
}

}
