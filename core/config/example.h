#pragma once

#include <filesystem>

namespace trainyard {

// Writes the embedded example into the user's data folder, where its runs can find it again to resume.
// Returns its configuration file.
std::filesystem::path unpackExample();
// Where that is, without writing anything.
std::filesystem::path exampleFile();

}
