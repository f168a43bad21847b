#pragma once

#include "core/session/session.h"

// train.processes: this process starts the ranks with mpirun, and stands in for them. Rank 0 takes its orders on stdin
// and reports on stdout, a JSON value a line.
namespace trainyard {

// As train and resume. The hooks' callbacks and monitor cannot reach another process, and are refused.
RunSummary trainInRanks(const NewRun& request, const RunHooks& hooks);
RunSummary resumeInRanks(const ResumedRun& request, std::int64_t processes, const RunHooks& hooks);

// For rank 0 of such a job. It stops the run if the launcher goes away.
void serveLauncher(Group& group);

}
