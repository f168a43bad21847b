#pragma once

#include "core/session/session.h"
#include "core/sweep/sweep.h"

namespace trainyard {

struct QueuedRun {
    std::string folder;  // the run folder's name in the workspace, which identifies the entry
    std::string name;
    std::string sweep;
    Facts settings;
    std::string error;  // a run that failed stays listed, and is skipped

    bool operator==(const QueuedRun&) const = default;
};

// The queued runs of a workspace, kept in its queue.json. Any process may edit it, but only one trains from it.
class RunQueue {
public:
    explicit RunQueue(const std::filesystem::path& workspace);

    // Throws InputError if the file is damaged.
    std::vector<QueuedRun> entries() const;
    bool isBeingWorkedOn() const;

    void add(const Config& config);
    // Returns the name that its runs will carry in their notes.
    std::string addSweep(const std::string& name, const std::vector<Trial>& trials, const std::string& kind = "sweep");
    // Keeps the entry's run folder, if it has one.
    void remove(const std::string& folder);
    void retry(const std::string& folder);
    void moveToFront(const std::string& folder);

    // Trains the entries in turn, and those added meanwhile. An interrupted one is resumed. `onEnd` is called for each
    // that finishes or fails. Returns false if stopped. Throws InputError if another process is training the queue.
    bool work(const RunHooks& hooks, const std::function<void(const QueuedRun&)>& onEnd = {});

private:
    using Entries = std::vector<QueuedRun>;

    void change(const std::function<void(Entries&)>& edit);
    void changeEntry(const std::string& folder, const std::function<void(Entries&, Entries::iterator)>& edit);
    std::string freeName(const std::string& stem, const Entries& entries) const;
    RunSummary trainEntry(const QueuedRun& entry, RunHooks hooks) const;

    std::filesystem::path m_workspace;
};

}
