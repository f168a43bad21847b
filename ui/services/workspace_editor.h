#pragma once

#include "ui/services/background.h"

namespace trainyard {
class RunQueue;
}

namespace trainyard::ui {

class Notifier;
class TrainController;
class WorkspaceWatcher;

// Makes quick changes to runs, checkpoints and the queue, in order and in the background. Failures go to the notifier.
class WorkspaceEditor : public QObject {
    Q_OBJECT

public:
    WorkspaceEditor(WorkspaceWatcher& workspace, TrainController& trainer, Notifier& notifier);

    // After `job`, lists the workspace again and calls `done` on the GUI thread.
    void change(const std::function<void()>& job, const std::function<void()>& done = {});
    // With `thenTrain`, this window then trains the queue, unless another process is doing so.
    void changeQueue(const std::function<void(RunQueue&)>& job, bool thenTrain);

private:
    WorkspaceWatcher& m_workspace;
    TrainController& m_trainer;
    Background m_background;
};

}
