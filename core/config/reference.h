#pragma once

#include <string>

namespace trainyard {

// The page docs/configuration.md, made from the field table.
std::string configurationReference();

}
