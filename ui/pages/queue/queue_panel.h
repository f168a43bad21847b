#pragma once

#include "core/sweep/queue.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

class TrainController;
class WorkspaceEditor;
class WorkspaceWatcher;

// The runs that wait their turn.
class QueuePanel : public QWidget {
    Q_OBJECT

public:
    struct Services {
        TrainController& trainer;
        WorkspaceWatcher& workspace;
        WorkspaceEditor& editor;
    };

    explicit QueuePanel(const Services& services);

    void refresh();

private:
    void refreshActions();
    void changeSelected(void (RunQueue::*change)(const std::string&), bool thenTrain);

    Services m_services;
    TableOf<QueuedRun>* m_table;
    std::string m_training;  // the folder of the entry being trained
    QAction* m_start;
    QAction* m_first;
    QAction* m_retry;
    QAction* m_remove;
};

}
