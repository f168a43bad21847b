#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace trainyard {

struct ByteRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }
    bool empty() const { return begin == end; }
};

inline constexpr char32_t replacementCharacter = 0xfffd;

char32_t nextWideCodePoint(std::string_view text, std::size_t& at);
// Each moves `at` over one character. Bytes that are not UTF-8 give U+FFFD.
inline char32_t nextCodePoint(std::string_view text, std::size_t& at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x80) return nextWideCodePoint(text, at);
    ++at;
    return byte;
}
char32_t previousCodePoint(std::string_view text, std::size_t& at);

template <typename Visit>
void forEachCodePoint(std::string_view text, const Visit& visit) {
    for (std::size_t at = 0; at < text.size();) {
        const auto begin = at;
        const auto character = nextCodePoint(text, at);
        visit(character, ByteRange{begin, at});
    }
}

std::string utf8Of(char32_t character);
bool isAsciiText(std::string_view text);

// The classes of characters, as the tokenizers library draws them.
bool isWhiteSpace(char32_t character);
bool isLetter(char32_t character);
bool isNumeral(char32_t character);
// Includes the symbols of ASCII.
bool isPunctuation(char32_t character);
// What \w matches.
bool isWordCharacter(char32_t character);

// The text without the white space at its ends. If that is all of it, the range is empty and at the end.
ByteRange withoutOuterSpace(std::string_view text);

}
