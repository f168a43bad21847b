#pragma once

#include "core/text/tokenizer.h"

namespace trainyard {

// The name of the writing system of most of these letters, such as Cyrillic, if the tokenizer has next to no
// pieces for it. A model with such a tokenizer was not trained on that script.
std::optional<std::string> scriptUnknownTo(const Tokenizer& tokenizer, const std::vector<std::string_view>& texts);

}
