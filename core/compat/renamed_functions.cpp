#include "core/train/briefing.h"
#include "core/train/forecast.h"

namespace trainyard {

Strings briefing(const Plan& plan, const Learner& learner) { return overview(plan, learner); }

StepTimings measurePace(const Plan& plan, Learner& learner, const Watcher& watcher) {
    return measureStepTimings(plan, learner, watcher);
}

}
