#pragma once

#include "core/base/platform.h"
#include "core/base/watcher.h"
#include "core/store/run_info.h"

// A run's curves as an event file of TensorBoard. The tags start with train/, eval/ and test/, as Trainer's do.
namespace trainyard {

inline constexpr const char* tensorBoardFolderName = "tensorboard";

class TensorBoardWriter {
public:
    // Starts a file in `folder` with the events that the run has so far. It takes the place of any that Trainyard wrote
    // there before, since a resume may have taken steps back. Throws Error or Stopped.
    TensorBoardWriter(const std::filesystem::path& folder, const std::filesystem::path& run, const RunInfo& info,
                      const Watcher& watcher = {});

    void add(const Event& event);
    void sync() { m_file->sync(); }

private:
    std::string recordOf(const Event& event) const;

    double m_start;  // in seconds since 1970
    std::unique_ptr<OutputFile> m_file;
};

// Writes the curves to a new or empty folder. Of several runs, each gets a subfolder. Throws InputError or Stopped.
void exportRunsToTensorBoard(const std::vector<std::filesystem::path>& runs, const std::filesystem::path& folder,
                             const Watcher& watcher = {});
// The same for a run, or a folder of runs. Returns their number, and describes those that cannot be read in `problems`.
std::size_t exportToTensorBoard(const std::filesystem::path& source, const std::filesystem::path& folder,
                                Strings& problems, const Watcher& watcher = {});

}
