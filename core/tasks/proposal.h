#pragma once

#include "core/tasks/reading_choices.h"

#include <filesystem>
#include <string>

namespace trainyard {

// The text of a first configuration for a data file or folder, to be saved beside it. It names the likely columns, and
// any validation and test files that go with it. Throws InputError.
std::string proposeConfig(const std::filesystem::path& dataPath, const ReadingChoices& choices = {});
// The same with only the choices, for a file that has no labels yet or cannot be read.
std::string proposeBareConfig(const std::filesystem::path& dataPath, const ReadingChoices& choices);

// The configuration for training on data with no other settings than `assignments`. Throws InputError.
Config configForData(const std::filesystem::path& dataPath, const Strings& assignments);

// Whether it is data, and not a configuration or a run. A configuration may have any name.
bool namesData(const std::filesystem::path& path);
// By its contents, even if they have a fault.
bool looksLikeConfig(const std::filesystem::path& path);

}
