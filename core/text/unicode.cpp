#include "core/text/unicode.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace trainyard {
namespace {

bool hasCategory(char32_t character, std::uint32_t categories) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & categories) != 0;
}

}

char32_t nextWideCodePoint(std::string_view text, std::size_t& at) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, at, text.size(), character);
    return character;
}

char32_t previousCodePoint(std::string_view text, std::size_t& at) {
    const auto end = at;
    auto begin = at - 1;
    while (begin > 0 && end - begin < U8_MAX_LENGTH && U8_IS_TRAIL(text[begin])) --begin;
    auto next = begin;
    const auto character = nextCodePoint(text.substr(0, end), next);
    at = next == end ? begin : end - 1;
    return next == end ? character : replacementCharacter;
}

std::string utf8Of(char32_t character) {
    std::array<char, U8_MAX_LENGTH> bytes{};
    std::size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, character);
    return {bytes.data(), size};
}

bool isAsciiText(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool isWhiteSpace(char32_t character) {
    if (character < 0x80) return character == ' ' || (character >= '\t' && character <= '\r');
    return u_isUWhiteSpace(static_cast<UChar32>(character)) != 0;
}

bool isLetter(char32_t character) {
    if (character < 0x80) return (character | 0x20U) >= 'a' && (character | 0x20U) <= 'z';
    return hasCategory(character, U_GC_L_MASK);
}

bool isNumeral(char32_t character) {
    return character < 0x80 ? character >= '0' && character <= '9' : hasCategory(character, U_GC_N_MASK);
}

bool isPunctuation(char32_t character) {
    if (character >= 0x80) return hasCategory(character, U_GC_P_MASK);
    return character > ' ' && character < 0x7f && !isLetter(character) && !isNumeral(character);
}

bool isWordCharacter(char32_t character) {
    const auto code = static_cast<UChar32>(character);
    return u_isUAlphabetic(code) != 0 || hasCategory(character, U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK) ||
           u_hasBinaryProperty(code, UCHAR_JOIN_CONTROL) != 0;
}

ByteRange withoutOuterSpace(std::string_view text) {
    ByteRange range{0, text.size()};
    for (auto at = range.begin; at < range.end && isWhiteSpace(nextCodePoint(text, at));) range.begin = at;
    for (auto at = range.end; at > range.begin && isWhiteSpace(previousCodePoint(text, at));) range.end = at;
    return range;
}

}
