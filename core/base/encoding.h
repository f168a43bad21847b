#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace trainyard {

// As UTF-8, with no byte order mark. Throws InputError, with the line of `file` that is not in that encoding.
std::string decodeText(std::string_view bytes, const std::string& encoding, const std::filesystem::path& file);

}
