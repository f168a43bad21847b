#pragma once

#include <QWidget>

namespace trainyard::ui {

class Desk;
class QueuePanel;
class SweepPanel;

// What is still to be trained, above what the sweeps have found.
class QueuePage : public QWidget {
    Q_OBJECT

public:
    explicit QueuePage(Desk& desk);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();

    Desk& m_desk;
    QueuePanel* m_queue;
    SweepPanel* m_sweeps;
};

}
