#pragma once

#include "core/base/platform.h"
#include "core/store/run_info.h"

namespace trainyard {

// Throws InputError if a new run in `folder` would overwrite anything.
void checkFolderIsFree(const std::filesystem::path& folder);
// name-time, in characters that are safe in a path.
std::string runFolderName(const std::string& name);
// parent/name-time, with a number after it if that is taken.
std::filesystem::path newRunFolder(const std::filesystem::path& parent, const std::string& name);

// The one writer of a run folder. It holds the run's lock for as long as it lives.
class RunWriter {
public:
    // Makes a new run.
    RunWriter(std::filesystem::path folder, RunInfo info, const std::string& configYaml,
              const std::string& corrections = {});
    // Opens an existing one. Throws InputError if another process is writing it.
    explicit RunWriter(std::filesystem::path folder);

    const std::filesystem::path& folder() const { return m_folder; }
    RunInfo& info() { return m_info; }
    void saveInfo() const { writeRunInfo(m_folder, m_info); }

    // Makes the checkpoint folder this run's, and clears up after any save that was cut short.
    std::filesystem::path claimCheckpointFolder();
    // Moves the events that came after this step and this many evaluations to events.superseded.jsonl.
    void rewind(std::int64_t step, std::int64_t evaluations);
    void record(const Event& event);
    void syncEvents();

private:
    OutputFile& appendingTo(std::unique_ptr<OutputFile>& file, const char* name) const;

    std::filesystem::path m_folder;
    RunInfo m_info;
    std::unique_ptr<OutputFile> m_lock;
    std::unique_ptr<OutputFile> m_checkpointLock;
    std::unique_ptr<OutputFile> m_events;
    std::unique_ptr<OutputFile> m_log;
};

}
