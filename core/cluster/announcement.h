#pragma once

#include "core/train/plan.h"

// How rank 0 hands a run to the other ranks of an MPI job, so that each has the same plan and a connected learner.
namespace trainyard {

// What a rank above 0 trains with.
struct AnnouncedRun {
    Plan plan;
    std::unique_ptr<Learner> learner;
    std::int64_t extensions = 0;  // how often the run has been given more epochs
};

// For rank 0. If any rank cannot make the plan or load the model, every rank throws that rank's error.
void announceRun(const Plan& plan, const PlanOptions& options, Learner& learner, std::int64_t extensions);
// For the other ranks. Waits for announceRun, and returns null after dismissRanks.
std::unique_ptr<AnnouncedRun> awaitRun(Group& group);
// For rank 0. If an error left the other ranks inside a run, they cannot be told, so the job ends with `exitCode`.
void dismissRanks(Group& group, int exitCode);

}
