#include "core/tasks/entities/words.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <utility>

namespace trainyard {
namespace {

struct Neighbour {
    UChar32 character = 0;
    std::size_t otherSide = 0;  // the byte offset on its far side
};

Neighbour characterAfter(std::string_view text, std::size_t offset) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, offset, text.size(), character);
    return {character, offset};
}

Neighbour characterBefore(std::string_view text, std::size_t offset) {
    auto start = offset - 1;
    while (start > 0 && offset - start < U8_MAX_LENGTH && U8_IS_TRAIL(text[start])) --start;
    const auto [character, end] = characterAfter(text, start);
    return end == offset ? Neighbour{character, start} : Neighbour{0xfffd, offset - 1};
}

bool isCombiningMark(UChar32 character) { return (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0; }

bool standsAlone(UChar32 character) {
    if ((U_GET_GC_MASK(character) & (U_GC_P_MASK | U_GC_S_MASK)) != 0 || u_isUWhiteSpace(character)) return true;
    const auto breaking = u_getIntPropertyValue(character, UCHAR_LINE_BREAK);
    return breaking == U_LB_IDEOGRAPHIC || breaking == U_LB_COMPLEX_CONTEXT;
}

bool mayEndWordAt(std::string_view text, std::size_t offset) {
    if (offset == 0 || offset >= text.size()) return false;
    const auto next = characterAfter(text, offset).character;
    return !isCombiningMark(next) && (standsAlone(next) || standsAlone(characterBefore(text, offset).character));
}

bool splitsOnlyAtSpaces(const Tokenizer& tokenizer) {
    const auto tokens = tokenizer.tokensOf("a,b");
    return tokens.empty() || tokens.front().word == tokens.back().word;
}

}

TextRange withoutBlankEdges(std::string_view text, TextRange range) {
    while (range.begin < range.end) {
        const auto first = characterAfter(text, range.begin);
        if (!u_isUWhiteSpace(first.character)) break;
        range.begin = std::min(first.otherSide, range.end);
    }
    while (range.begin < range.end) {
        const auto last = characterBefore(text, range.end);
        if (!u_isUWhiteSpace(last.character)) break;
        range.end = std::max(last.otherSide, range.begin);
    }
    return range;
}

WordSplitter::WordSplitter(Tokenizer tokenizer)
    : m_tokenizer(std::move(tokenizer)), m_splitsOnlyAtSpaces(splitsOnlyAtSpaces(m_tokenizer)) {}

TextWords WordSplitter::wordsOf(std::string_view text) const {
    const auto tokens = m_tokenizer.tokensOf(text);
    TextWords words;
    std::size_t groupStart = 0;  // the first token of the tokenizer's current word
    bool groupHasWord = false;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const auto& token = tokens[i];
        words.ids.push_back(token.id);
        if (i > 0 && token.word != tokens[i - 1].word) {
            groupStart = i;
            groupHasWord = false;
        }
        const auto range = withoutBlankEdges(text, {token.begin, token.end});
        if (range.begin == range.end) continue;  // a token of white space is only context
        const bool apart = words.ranges.empty() || range.begin >= words.ranges.back().end;
        if (apart && (!groupHasWord || (m_splitsOnlyAtSpaces && mayEndWordAt(text, range.begin)))) {
            words.starts.push_back(groupHasWord ? i : groupStart);
            words.ranges.push_back(range);
        } else {
            words.ranges.back().end = std::max(words.ranges.back().end, range.end);
        }
        groupHasWord = true;
    }
    // An accent that the tokenizer strips still belongs to the letter before it.
    for (std::size_t word = 0; word < words.ranges.size(); ++word) {
        const auto limit = word + 1 < words.ranges.size() ? words.ranges[word + 1].begin : text.size();
        auto& end = words.ranges[word].end;
        while (end < limit && isCombiningMark(characterAfter(text, end).character))
            end = characterAfter(text, end).otherSide;
    }
    return words;
}

}
