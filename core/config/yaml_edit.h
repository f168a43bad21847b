#pragma once

#include <string>

namespace trainyard {

// Sets a dotted key in the text of a valid configuration and leaves all else, comments too, as it was typed.
// `value` is YAML on one line; "null" removes the key.
std::string withSetting(const std::string& text, const std::string& key, const std::string& value);

}
