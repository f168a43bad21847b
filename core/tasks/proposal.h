#pragma once

#include "core/config/config.h"

#include <filesystem>
#include <string>

namespace trainyard {

// The text of a first configuration for a data file, to be saved beside it. It names the likely columns, and any
// validation and test files that go with a file called train. Throws InputError.
std::string proposeConfig(const std::filesystem::path& dataFile);

// The configuration for training on a data file with no other settings than `assignments`. Throws InputError.
Config configForData(const std::filesystem::path& dataFile, const Strings& assignments);

}
