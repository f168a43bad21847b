#pragma once

#include "app/exit_code.h"
#include "app/terminal.h"
#include "core/sweep/queue.h"

namespace trainyard::app {

struct QueueOutcome {
    bool finished = false;
    Json failures = Json::array();  // [{name, error}]

    std::string status() const { return finished ? "finished" : "stopped"; }
    ExitCode code() const { return !finished ? StoppedByUser : failures.empty() ? Done : FailedWhileRunning; }
};

// Trains all that is queued. It reports each failure, and how to go on after a stop.
QueueOutcome workThroughQueue(RunQueue& queue, const std::filesystem::path& workspace, Terminal& terminal);

}
