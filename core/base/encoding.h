#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace trainyard {

// As UTF-8, with no byte order mark. Throws InputError, with the line of `file` that is not in that encoding.
std::string decodeText(std::string_view bytes, const std::string& encoding, const std::filesystem::path& file);

// For readers that know LF and CRLF, but not a file whose lines all end in CR.
std::string withLineFeeds(std::string text);

}
