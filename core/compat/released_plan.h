#pragma once

#include "core/data/dataset.h"
#include "core/tasks/generation/generator.h"

namespace trainyard {

class TaskPlan;

// What the first release's Plan had for generation. A member cannot be added to a struct from outside, so Plan
// derives from this. Only programs written against that release read these members.
struct ReleasedPlan {
    std::optional<Infilling> infilling;
    ReferenceSet validReferences;
    ReferenceSet testReferences;

    void fillReleasedMembers(const TaskPlan& task);
    // Such a program may put a Dataset together itself, or change its labels, without naming the task.
    static std::string releasedTaskName(const Config& config, const Dataset& dataset);
};

}
