#pragma once

#include "core/curves/chart.h"
#include "ui/common/background.h"

#include <QTimer>

namespace trainyard::ui {

// Reads runs' folders in the background, and keeps up with them whoever is writing.
class RunFollower : public QObject {
    Q_OBJECT

public:
    RunFollower();

    // Those that it follows already are not read again.
    void follow(const std::vector<std::filesystem::path>& runs);
    // It rests while nobody is looking.
    void setActive(bool active);
    // Looks at all of them now.
    void refresh();

    // Those that have been read so far.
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
    struct News;

    static News look(const std::filesystem::path& folder, const std::shared_ptr<EventReader>& reader, bool first);
    void poll();
    bool take(const News& news);

    std::vector<Followed> m_followed;
    bool m_active = false;
    bool m_lookAtAll = false;
    int m_polls = 0;
    QTimer m_timer;
    Background m_background;
};

}
