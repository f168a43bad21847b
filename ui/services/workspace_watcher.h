#pragma once

#include "core/sweep/queue.h"
#include "ui/services/background.h"

#include <QTimer>

namespace trainyard::ui {

struct Listing {
    std::filesystem::path folder;
    Runs runs;
    Strings differingSettings;
    std::vector<QueuedRun> queue;
    bool queueIsBeingWorkedOn = false;
    Strings problems;
    std::map<std::filesystem::path, std::string> names;  // of the runs, as tables and legends show them
};

// Keeps a listing of one workspace's runs and queue up to date, whoever changes them.
class WorkspaceWatcher : public QObject {
    Q_OBJECT

public:
    WorkspaceWatcher();

    void setFolder(const std::filesystem::path& folder);
    // It polls only while at least one page is showing the listing.
    void setWatched(bool watched);
    void refresh();

    const std::filesystem::path& folder() const { return m_folder; }
    // Null until the folder has been read.
    const std::shared_ptr<const Listing>& listing() const { return m_listing; }

signals:
    void changed();
    void warned(const QString& text);

private:
    std::filesystem::path m_folder;
    std::shared_ptr<WorkspaceScanner> m_scanner;  // scans only on the background thread
    std::shared_ptr<const Listing> m_listing;
    int m_watchers = 0;
    bool m_outdated = false;
    QTimer m_timer;
    Background m_background;
};

}
