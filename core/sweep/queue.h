#pragma once

#include "core/session/session.h"
#include "core/sweep/sweep.h"

namespace trainyard {

struct QueuedRun {
    std::string folder;  // its name in the workspace, which also tells the entries apart
    std::string name;
    std::string sweep;
    Facts settings;
    std::string error;  // a run that failed stays listed, and is passed over

    bool operator==(const QueuedRun&) const = default;
};

// The runs that wait their turn in a workspace, kept in its queue.json. Any process may change it; one works on it.
class RunQueue {
public:
    explicit RunQueue(const std::filesystem::path& workspace);

    // Throws InputError if the file is damaged.
    std::vector<QueuedRun> entries() const;
    bool isBeingWorkedOn() const;

    void add(const Config& config);
    // Returns the name that its runs will carry in their notes.
    std::string addSweep(const std::string& name, const std::vector<Trial>& trials);
    // Leaves what has been trained of it.
    void remove(const std::string& folder);
    void retry(const std::string& folder);
    void moveToFront(const std::string& folder);

    // Trains the entries in turn, and those added meanwhile. One that was cut short is resumed. `onEnd` hears of each
    // that finishes or fails. False if it was stopped. Throws InputError if another process is at it.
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
