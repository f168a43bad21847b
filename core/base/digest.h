#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Hashes, in lower-case hexadecimal.
namespace trainyard {

std::string sha256(std::string_view bytes);
std::string sha256OfFile(const std::filesystem::path& file);
// The id that Git gives a file's contents.
std::string gitBlobId(const std::filesystem::path& file);

}
