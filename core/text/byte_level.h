#pragma once

#include "core/text/unicode.h"

#include <optional>
#include <vector>

namespace trainyard {

// A byte-level vocabulary spells each byte as a visible character: itself if it is one, else the next from U+0100.
inline constexpr char32_t byteLevelSpace = 0x120;
std::string_view spellingOfByte(unsigned char byte);
std::optional<char> byteSpeltAs(char32_t character);

// Appends the matches of GPT-2's expression, which cover the text:
// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
void findGpt2Words(std::string_view text, std::vector<ByteRange>& words);

}
