#pragma once

#include "core/store/run_info.h"
#include "ui/common/background.h"

#include <QTimer>

namespace trainyard::ui {

// Replays a run folder's events, and keeps up with it while another process writes it.
class RunFollower : public QObject {
    Q_OBJECT

public:
    explicit RunFollower(QObject* parent = nullptr);

    void follow(const std::filesystem::path& run);
    void stop();

signals:
    // The events that come next are the whole history.
    void restarted();
    void eventsReady(const std::vector<trainyard::Event>& events);
    void infoChanged(const trainyard::RunInfo& info);
    void failed(const trainyard::Problem& problem);

private:
    void poll();

    std::filesystem::path m_run;
    std::shared_ptr<EventReader> m_reader;
    std::optional<RunStatus> m_status;
    QTimer m_timer;
    Background m_background;
};

}
