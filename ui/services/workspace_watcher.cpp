#include "ui/services/workspace_watcher.h"

#include "core/store/comparison.h"
#include "ui/common/text.h"

namespace trainyard::ui {
namespace {

using namespace std::chrono_literals;
using SharedListing = std::shared_ptr<const Listing>;

// Returns `before` if nothing has changed.
SharedListing listAgain(const std::filesystem::path& folder, WorkspaceScanner& scanner, const SharedListing& before) {
    const bool runsChanged = scanner.scan();
    Listing listing{.folder = folder, .problems = scanner.problems()};
    try {
        const RunQueue queue(folder);
        listing.queue = queue.entries();
        listing.queueIsBeingWorkedOn = queue.isBeingWorkedOn();
    } catch (const std::exception& error) {
        listing.problems.emplace_back(error.what());
    }
    if (before && !runsChanged && listing.queue == before->queue &&
        listing.queueIsBeingWorkedOn == before->queueIsBeingWorkedOn)
        return before;
    listing.runs = scanner.runs();
    listing.differingSettings = differingSettings(listing.runs);
    listing.names = distinctNamesOf(listing.runs);
    return std::make_shared<Listing>(std::move(listing));
}

}

WorkspaceWatcher::WorkspaceWatcher() {
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &WorkspaceWatcher::refresh);
}

void WorkspaceWatcher::setFolder(const std::filesystem::path& folder) {
    if (std::exchange(m_folder, folder) == folder) return;
    m_scanner = std::make_shared<WorkspaceScanner>(folder);
    m_listing.reset();
    emit changed();
    refresh();
}

void WorkspaceWatcher::setWatched(bool watched) {
    m_watchers = std::max(0, m_watchers + (watched ? 1 : -1));
    if (watched) refresh();
}

void WorkspaceWatcher::refresh() {
    m_outdated = m_background.busy();
    if (m_outdated || !m_scanner) return;
    m_background.run([folder = m_folder, scanner = m_scanner,
                      before = m_listing](const Watcher&) { return listAgain(folder, *scanner, before); },
                     [this, scanner = m_scanner](const SharedListing& listing) {
                         if (m_outdated || m_watchers > 0) m_timer.start(m_outdated ? 0s : 2s);
                         if (scanner != m_scanner || listing == m_listing) return;
                         const auto before = std::exchange(m_listing, listing);
                         emit changed();
                         if (before && before->problems == listing->problems) return;
                         for (const auto& problem : listing->problems) emit warned(toQt(problem));
                     });
}

}
