#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>

namespace trainyard {

// The text's one document, or a null node. Throws InputError if it is not valid or is past the limits.
YAML::Node parseYaml(const std::string& text, const std::filesystem::path& file);

}
