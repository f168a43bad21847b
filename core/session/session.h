#pragma once

#include "core/store/workspace.h"
#include "core/train/callback.h"
#include "core/train/plan.h"
#include "core/train/run_control.h"

// A whole run, from its configuration to its test scores. This is what the window and --batch both call.
namespace trainyard {

struct RunHooks {
    Watcher watcher;
    EventSink onEvent;
    Callbacks callbacks;                   // notified after the built-in ones
    std::optional<DerivedMetric> monitor;  // ranks the checkpoints, in place of checkpoint.monitor
    std::shared_ptr<RunControl> control;
    Group* group = nullptr;  // the MPI job that this process leads, while the other ranks are in followLeader
};

struct NewRun {
    Config config;
    std::filesystem::path folder;  // if empty, a new one is made in `parent`
    std::filesystem::path parent = "runs";
};

struct ResumedRun {
    std::filesystem::path folder;
    std::string from;  // a checkpoint's name; if empty, the newest resumable one
    std::int64_t moreEpochs = 0;
    Strings assignments;  // as for --set
};

// Each returns a finished or stopped run. They throw InputError before anything is changed, Stopped if stopped
// before training began, and any other exception after marking the run as failed.
RunSummary train(const NewRun& request, const RunHooks& hooks = {});
RunSummary resume(const ResumedRun& request, const RunHooks& hooks = {});

}
