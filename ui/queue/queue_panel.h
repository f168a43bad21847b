#pragma once

#include "core/sweep/queue.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

class Desk;

// The runs that wait their turn.
class QueuePanel : public QWidget {
    Q_OBJECT

public:
    explicit QueuePanel(Desk& desk);

    void refresh();

private:
    void refreshActions();
    void changeSelected(void (RunQueue::*change)(const std::string&), bool thenWork);

    Desk& m_desk;
    TableOf<QueuedRun>* m_table;
    std::string m_training;  // the folder of the entry in hand
    QAction* m_start;
    QAction* m_first;
    QAction* m_retry;
    QAction* m_remove;
};

}
