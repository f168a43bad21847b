#pragma once

#include <filesystem>
#include <string>

namespace trainyard::tests {

// Has the named parser read the bytes, and uses what it returns. False if it refused them with an InputError.
// Any other exception is a fault, and is passed on.
bool feedParser(const std::string& parser, const std::string& bytes, const std::filesystem::path& scratch);

}
