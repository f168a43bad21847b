#pragma once

#include "core/base/strings.h"

#include <filesystem>

namespace trainyard {

// The names of the embedded examples: example, example-generation and so on.
Strings exampleNames();
// Writes an example into the user's data folder, where its runs can find it again to resume.
// Returns its configuration file.
std::filesystem::path unpackExample(const std::string& name = "example");
// The path that the example's configuration file has once it is unpacked. Writes nothing.
std::filesystem::path exampleFile(const std::string& name = "example");
// Whether this word on a command line means an example, and not a file.
bool isExampleName(const std::string& word);

}
