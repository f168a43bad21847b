#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard {

using Strings = std::vector<std::string>;

// Whether a byte of UTF-8 is not the first of its character.
inline bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// Also strips the no-break spaces that come with text pasted from the web.
std::string_view trimmed(std::string_view text);
std::string lowerAscii(std::string_view text);
Strings split(std::string_view text, std::string_view separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// For messages: in quotes, and cut short if long.
std::string inQuotes(std::string_view text);
// For messages: the first few, and how many more there are.
std::string listOf(const Strings& items, std::size_t most = 8);
// "1 row", "2 rows"
std::string countOf(std::size_t count, std::string_view noun);
// The candidate that takes the fewest edits to reach, ignoring letter case.
std::string nearest(std::string_view word, const Strings& candidates);
// Keeps ASCII letters, digits and . _ - + # and turns each other character into _.
std::string safeFileName(std::string_view text);

}
