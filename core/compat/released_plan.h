#pragma once

#include "core/data/dataset.h"
#include "core/tasks/generation/generator.h"

// What the first release's Plan had for generation. Members cannot be added to a struct from outside, so Plan names
// this in their old place. Only programs written against that release read them.
#define TRAINYARD_RELEASED_PLAN_MEMBERS                                                                                \
    std::optional<Infilling> infilling;                                                                                \
    ReferenceSet validReferences;                                                                                      \
    ReferenceSet testReferences

namespace trainyard {

struct Plan;

void fillReleasedMembers(Plan& plan);
// Such a program may put a Dataset together itself, or change its labels, without naming the task.
std::string taskOfDataset(const Config& config, const Dataset& dataset);

}
