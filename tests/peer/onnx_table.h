#pragma once

#include "core/base/json.h"

namespace trainyard::tests {

// A graph whose weights lie beside it, as those of a model over 2 GB do. It gives a table's rows, plus twice those of
// the table upside down.
Json writeOnnxTable(const Json& request);

}
