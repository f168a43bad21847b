#include "core/text/word_spacing.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <initializer_list>

namespace trainyard {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

bool isDigits(std::string_view word) {
    return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

bool isApostrophe(std::string_view word) { return isOneOf(word, {"'", "’"}); }

// Chinese, Japanese and their punctuation. Korean is as wide, but is written with spaces.
bool isUnspaced(const std::string& word) {
    const auto first = icu::UnicodeString::fromUTF8(word).char32At(0);
    const auto width = u_getIntPropertyValue(first, UCHAR_EAST_ASIAN_WIDTH);
    return (width == U_EA_WIDE || width == U_EA_FULLWIDTH) && ublock_getCode(first) != UBLOCK_HANGUL_SYLLABLES &&
           ublock_getCode(first) != UBLOCK_HANGUL_JAMO;
}

struct Joins {
    bool left = false;
    bool right = false;
};

class Spacer {
public:
    explicit Spacer(const Strings& words) : m_words(words) {}

    Joins joinsOf(std::size_t i) {
        const auto& word = m_words[i];
        const auto before = i > 0 ? lowerAscii(m_words[i - 1]) : "";
        const auto after = i + 1 < m_words.size() ? lowerAscii(m_words[i + 1]) : "";
        if (isUnspaced(word) || isOneOf(word, {"-", "/", "_", "@", "\\", "—", "–"})) return {true, true};
        if (isOneOf(word, {".", ":", ","}) && isDigits(before) && isDigits(after.substr(0, 1)))
            return {true, word != "," || (before.size() <= 3 && after.size() == 3)};
        if (isOneOf(word, {".", ",", "!", "?", ";", ":", ")", "]", "}", "%", "”", "…"})) return {true, false};
        if (isOneOf(word, {"(", "[", "{", "$", "£", "€", "#", "“", "‘", "¿", "¡"})) return {false, true};
        if (word == "+") return {isDigits(before) && !isDigits(after), false};
        if (word == "\"") return quote(m_inDoubleQuotes);
        if (!isApostrophe(word)) return {};
        if (isOneOf(after, {"s", "t", "re", "ve", "ll", "d", "m", "clock"}) || isOneOf(before, {"o", "l", "d"}))
            return {true, true};
        const bool closesLater =
            std::any_of(m_words.begin() + static_cast<std::ptrdiff_t>(i) + 1, m_words.end(), isApostrophe);
        if (!m_inSingleQuotes && before.ends_with('s') && (!closesLater || before.size() > 4)) return {true, false};
        return quote(m_inSingleQuotes);
    }

private:
    static Joins quote(bool& inside) {
        inside = !inside;
        return {!inside, inside};
    }

    const Strings& m_words;
    bool m_inDoubleQuotes = false;
    bool m_inSingleQuotes = false;
};

}

std::string spacedWords(const Strings& words) {
    Spacer spacer(words);
    std::string text;
    bool joined = true;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const auto joins = spacer.joinsOf(i);
        text += (joined || joins.left ? "" : " ") + words[i];
        joined = joins.right;
    }
    return text;
}

}
