#include "core/compat/deprecated.h"

namespace trainyard {

using Pace TRAINYARD_DEPRECATED("use StepTimings") = StepTimings;

TRAINYARD_DEPRECATED("use measureStepTimings")
StepTimings measurePace(const Plan& plan, Learner& learner, const Watcher& watcher);

}
