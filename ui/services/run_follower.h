#pragma once

#include "core/curves/chart.h"
#include "ui/services/background.h"

#include <QTimer>

namespace trainyard::ui {

// Reads runs' folders in the background, and polls them for changes by any process.
class RunFollower : public QObject {
    Q_OBJECT

public:
    RunFollower();

    // Runs that are already followed are not read again.
    void follow(const std::vector<std::filesystem::path>& runs);
    // It polls only while it is active.
    void setActive(bool active);
    // Polls every run now.
    void refresh();

    // The runs that have been read so far.
    std::vector<PlottedRun> runs() const;

signals:
    void changed();
    void failed(const trainyard::Problem& problem);

private:
    struct Followed {
        std::filesystem::path folder;
        std::shared_ptr<EventReader> reader;  // reads only on the background thread
        std::shared_ptr<History> history;     // grows only on the GUI thread
        PlottedRun run;
        bool broken = false;
    };
    struct Update;

    static Update readUpdate(const std::filesystem::path& folder, const std::shared_ptr<EventReader>& reader,
                             bool first);
    void poll();
    bool take(const Update& update);

    std::vector<Followed> m_followed;
    bool m_active = false;
    bool m_pollsAll = false;
    int m_polls = 0;
    QTimer m_timer;
    Background m_background;
};

}
