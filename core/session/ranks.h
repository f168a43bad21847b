#pragma once

#include "core/cluster/announcement.h"
#include "core/session/session.h"

// Runs that several processes train together.
namespace trainyard {

// As train and resume, in ranks that this process starts with mpirun. The hooks' callbacks and monitor cannot reach
// another process, and are refused.
RunSummary trainInRanks(const NewRun& request, const RunHooks& hooks);
RunSummary resumeInRanks(const ResumedRun& request, std::int64_t processes, const RunHooks& hooks);

// For rank 0 of a job that one of those two started. It stops the run if the launching process goes away.
void serveLauncher(Group& group);

// For the ranks above 0 of any job. Trains each run that rank 0 starts, and returns when rank 0 calls dismissRanks. If
// a run fails here, it ends the whole job.
void followLeader(Group& group);

}
