#pragma once

#include "core/train/plan.h"

// The ranks that write nothing: they wait to be told of a run, and train their share of it.
namespace trainyard {

// For those ranks. Returns when the leader dismisses them, and ends the whole job if a run fails here.
void followLeader(Group& group);

// For the leader. The others make the same plan, and all throw if any cannot.
void announceRun(const Plan& plan, const PlanOptions& options, Learner& learner, std::int64_t extensions);
// If a run was cut short by an error, the others cannot be told, and the job is ended with this code.
void dismissRanks(Group& group, int exitCode);

}
