#pragma once

#include "core/base/strings.h"

namespace trainyard {

// Puts back the spaces that WordPiece forgets, as English and Chinese are written.
std::string spacedWords(const Strings& words);

}
