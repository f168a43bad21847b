#include "core/base/path_text.h"

#include <unicode/utf8.h>

#include <array>
#include <cstdint>

namespace trainyard {
namespace {

constexpr UChar32 standInForByteZero = 0x10fe00;

// Calls `append` with the result so far, each character, and its bytes. The character is negative if they form none.
template <typename Append>
std::string rewriteCharacters(std::string_view text, const Append& append) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    std::string result;
    result.reserve(text.size());
    for (std::size_t end = 0; end < text.size();) {
        const auto start = end;
        UChar32 character = 0;
        U8_NEXT(bytes, end, text.size(), character);
        append(result, character, text.substr(start, end - start));
    }
    return result;
}

}

std::string pathToText(std::string_view bytes) {
    return rewriteCharacters(bytes, [](std::string& text, UChar32 character, std::string_view own) {
        if (character >= 0) {
            text += own;
            return;
        }
        for (const unsigned char byte : own) {
            std::array<std::uint8_t, U8_MAX_LENGTH> standIn{};
            std::size_t length = 0;
            U8_APPEND_UNSAFE(standIn, length, standInForByteZero + byte);
            text.append(standIn.begin(), standIn.end());
        }
    });
}

std::string pathFromText(std::string_view text) {
    return rewriteCharacters(text, [](std::string& bytes, UChar32 character, std::string_view own) {
        if (const auto byte = character - standInForByteZero; byte >= 0x80 && byte <= 0xff)
            bytes += static_cast<char>(byte);
        else
            bytes += own;
    });
}

}
