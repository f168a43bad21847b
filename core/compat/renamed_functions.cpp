#include "core/train/briefing.h"
#include "core/train/forecast.h"

namespace trainyard {

Strings briefing(const Plan& plan, const Learner& learner) {
    auto lines = overview(plan, learner);
    // Programs may read the lines by position, and 0.1.0 had none on the task.
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("Task: "); });
    return lines;
}

StepTimings measurePace(const Plan& plan, Learner& learner, const Watcher& watcher) {
    return measureStepTimings(plan, learner, watcher);
}

}
