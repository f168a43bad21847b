#include "core/base/hash.h"

namespace trainyard::backend {

using trainyard::mixKey;

}
