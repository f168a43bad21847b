#pragma once

#include "core/session/session.h"
#include "core/store/run_writer.h"

// The session of a coordinator with model.base: none. Its run folder holds the rounds' files and no checkpoints.
namespace trainyard {

RunSummary averageWithoutModel(const NewRun& request, const RunHooks& hooks);
RunSummary resumeAveraging(RunWriter& run, const Config& config, const RunHooks& hooks);

}
