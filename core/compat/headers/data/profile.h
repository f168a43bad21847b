#include "core/compat/deprecated.h"

namespace trainyard {

using Twin TRAINYARD_DEPRECATED("use DuplicateRow") = DuplicateRow;

}
