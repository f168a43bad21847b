#include "core/compat/deprecated.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use scoreLine") std::string headline(const Results& results, const Strings& also = {});

}
