#include "core/base/version.h"

namespace trainyard {

const char* version() { return TRAINYARD_VERSION; }

}
