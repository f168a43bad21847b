#include "core/compat/deprecated.h"
#include "core/train/overview.h"

namespace trainyard {

TRAINYARD_DEPRECATED("use overview") Strings briefing(const Plan& plan, const Learner& learner);

}
