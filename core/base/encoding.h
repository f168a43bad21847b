#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace trainyard {

// Converts to UTF-8 with no byte order mark. Throws InputError with the line of `file` that cannot be decoded.
std::string decodeText(std::string_view bytes, const std::string& encoding, const std::filesystem::path& file);

// Converts a text whose lines all end in CR to LF, for readers that know only LF and CRLF.
std::string withLineFeeds(std::string text);

}
