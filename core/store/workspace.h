#pragma once

#include "core/store/checkpoints.h"

namespace trainyard {

struct RunSummary {
    std::filesystem::path folder;
    RunInfo info;
    std::optional<CheckpointInfo> best;
};

// Throws InputError.
RunSummary summarizeRun(const std::filesystem::path& run);
// The runs directly inside `folder`, or that folder if it is one, newest first. Any that cannot be read are left
// out, and described in `problems`.
std::vector<RunSummary> listRuns(const std::filesystem::path& folder, Strings* problems = nullptr);

}
