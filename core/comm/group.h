#pragma once

#include "core/comm/peers.h"

namespace trainyard {

// A rank's place on its own machine.
struct LocalRank {
    int number = 0;  // among the ranks on this host
    int ranksOnHost = 1;
    int ranksOnCores = 1;  // how many ranks are allowed the same set of cores as this one
};

// The processes that train a run, or a single process. Rank 0 is the leader, and only it writes the run folder.
class Group : public Peers {
public:
    bool leads() const { return rank() == 0; }
    // Ends every rank at once.
    [[noreturn]] virtual void abort(int exitCode) = 0;

    LocalRank localRank;
    bool gpuForEachRank = false;  // in the current run, so the ranks can sum on their GPUs
    bool inRun = false;           // the other ranks are training, so they cannot receive a new run or a dismissal
};

// The group of a single process.
Group& alone();

}
