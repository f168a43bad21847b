#pragma once

#include <filesystem>

namespace trainyard {

// Writes the embedded examples into the user's data folder, where their runs can find them again to resume.
// Returns the configuration file of the one named.
std::filesystem::path unpackExample(const std::string& name = "example");
// Where that is, without writing anything.
std::filesystem::path exampleFile(const std::string& name = "example");
// Whether this word on a command line means an example, and not a file.
bool isExampleName(const std::string& word);

}
