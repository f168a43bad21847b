#pragma once

#include "core/config/fields.h"

namespace YAML {
class Node;
}

// One field's value, to and from YAML and the text that a user types.
namespace trainyard {

// Null gives the default. Relative paths start from `base`. Throws InputError with the key but no place.
void readValue(Config& config, const Field& field, const YAML::Node& node, const std::filesystem::path& base);
// On one line, as it follows "key: ".
std::string yamlValue(const Config& config, const Field& field);
// As the form shows it: like yamlValue, but text has no quotes and an unset value is empty.
std::string displayValue(const Config& config, const Field& field);
// The YAML for what was typed into the form or after --set, where text needs no quotes.
std::string typedToYaml(const Field& field, const std::string& typed);
// Quoted, unless every YAML reader would take it for this same text.
std::string yamlText(const std::string& text);

}
