#pragma once

#include "core/base/watcher.h"
#include "core/store/events.h"

#include <QWidget>

class QLabel;
class QProgressBar;

namespace trainyard::ui {

// Where a run is: its status, progress, speed and time left.
class StatusStrip : public QWidget {
    Q_OBJECT

public:
    StatusStrip();

    void clear();
    void take(const std::vector<Event>& events);
    void showProgress(const Progress& progress);
    void setStatus(RunStatus status);

private:
    void refresh();

    QLabel* m_headline;
    QLabel* m_detail;
    QProgressBar* m_bar;
    std::optional<RunStatus> m_status;
    std::int64_t m_totalSteps = 0;
    StepEvent m_step;
    Results m_testResults;
};

}
