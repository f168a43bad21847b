#include "ui/services/workspace_editor.h"

#include "core/sweep/queue.h"
#include "ui/services/notifier.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_watcher.h"

namespace trainyard::ui {

namespace fs = std::filesystem;

WorkspaceEditor::WorkspaceEditor(WorkspaceWatcher& workspace, TrainController& trainer, Notifier& notifier)
    : m_workspace(workspace), m_trainer(trainer) {
    connect(&m_background, &Background::failed, &notifier, &Notifier::failed);
}

void WorkspaceEditor::change(const std::function<void()>& job, const std::function<void()>& done) {
    m_background.run([job](const Watcher&) { job(); },
                     [this, done] {
                         m_workspace.refresh();
                         if (done) done();
                     });
}

void WorkspaceEditor::changeQueue(const std::function<void(RunQueue&)>& job, bool thenTrain) {
    m_background.run(
        [job, folder = m_workspace.folder()](const Watcher&) {
            RunQueue queue(folder);
            job(queue);
            return std::pair(folder, queue.isBeingWorkedOn());
        },
        [this, thenTrain](const std::pair<fs::path, bool>& answer) {
            const auto& [folder, beingWorkedOn] = answer;
            m_workspace.refresh();
            if (thenTrain && (!beingWorkedOn || m_trainer.worksOnQueue())) m_trainer.workThrough(folder);
        });
}

}
