#pragma once

#include "core/base/strings.h"
#include "core/text/declared_step.h"

#include <functional>

namespace trainyard {

// Changes a list of pieces. After the last decoder they are joined with nothing between them.
using TokenDecoder = std::function<void(Strings&)>;

// Throws std::invalid_argument, naming the step or option, if it is not supported.
TokenDecoder makeTokenDecoder(const DeclaredStep& step);

}
