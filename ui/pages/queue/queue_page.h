#pragma once

#include <QWidget>

namespace trainyard::ui {

class Exporter;
class Navigator;
class QueuePanel;
class SweepPanel;
class TrainController;
class WorkspaceEditor;
class WorkspaceWatcher;

// What is still to be trained, above what the sweeps have found.
class QueuePage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        TrainController& trainer;
        WorkspaceWatcher& workspace;
        WorkspaceEditor& editor;
        Exporter& exporter;
        Navigator& navigator;
    };

    explicit QueuePage(const Services& services);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();

    WorkspaceWatcher& m_workspace;
    QueuePanel* m_queue;
    SweepPanel* m_sweeps;
};

}
