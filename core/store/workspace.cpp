#include "core/store/workspace.h"

#include "core/base/error.h"
#include "core/base/files.h"

namespace trainyard {

namespace fs = std::filesystem;

RunSummary summarizeRun(const fs::path& run) {
    RunSummary summary{.folder = resolvePath(run), .info = readRunInfo(run)};
    summary.best = bestCheckpoint(listCheckpoints(resolvePath(summary.info.checkpointFolder, run)));
    return summary;
}

std::vector<RunSummary> listRuns(const fs::path& folder, Strings* problems) {
    if (isRunFolder(folder)) return {summarizeRun(folder)};
    if (!fs::is_directory(folder)) throw InputError({.file = folder, .cause = "There is no such folder"});
    std::vector<RunSummary> runs;
    for (const auto& entry : fs::directory_iterator(folder)) {
        try {
            if (isRunFolder(entry.path())) runs.push_back(summarizeRun(entry.path()));
        } catch (const InputError& error) {
            if (problems) problems->emplace_back(error.what());
        }
    }
    std::ranges::sort(runs, std::greater(),
                      [](const RunSummary& run) { return std::tie(run.info.created, run.folder); });
    return runs;
}

}
