#pragma once

#include "core/comm/peers.h"

#include <memory>

namespace trainyard {

// A rank's place on its own machine.
struct LocalRank {
    int number = 0;  // among the ranks on this host
    int ranksOnHost = 1;
    int ranksOnCores = 1;  // that may use the very same cores
};

// The ranks of an MPI job, or a process on its own. Rank 0 leads: it alone writes the run.
class Group : public Peers {
public:
    bool leads() const { return rank() == 0; }
    // Ends every rank at once.
    [[noreturn]] virtual void abort(int exitCode) = 0;

    LocalRank localRank;
    bool inRun = false;  // the other ranks are training, and cannot be told anything else
};

Group& alone();
// The job that mpirun or srun started this process in, or null if neither did. Only then is MPI loaded.
// Throws InputError if it cannot be.
std::unique_ptr<Group> joinLaunchedGroup();

}
