#pragma once

#include "core/base/watcher.h"
#include "core/store/events.h"
#include "core/train/run_control.h"

#include <memory>

// Runs a job in processes that mpirun starts. Rank 0 reads the job and then commands from stdin, and writes its
// progress, events and result to stdout, one JSON value a line.
namespace trainyard {

// What the launcher relays between its caller and rank 0.
struct JobHooks {
    Watcher watcher;
    EventSink onEvent;
    std::shared_ptr<RunControl> control;
};

// Starts the ranks, waits for them, and returns the job's run folder. Throws what the job throws on rank 0.
std::filesystem::path launchJob(std::int64_t processes, const Json& job, const JobHooks& hooks);

// For rank 0 of a launched job. `runJob` returns the run folder, and is asked to stop if the launcher goes away.
void serveJob(const std::function<std::filesystem::path(const Json& job, const JobHooks& hooks)>& runJob);

}
