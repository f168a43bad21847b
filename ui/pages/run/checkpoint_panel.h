#pragma once

#include "core/store/workspace.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

class QComboBox;

namespace trainyard::ui {

class Exporter;
class Navigator;
class Notifier;
class TrainController;
class WorkspaceEditor;

// The checkpoints of a run or of a plain folder, and all that can be done with them.
class CheckpointPanel : public QWidget {
    Q_OBJECT

public:
    struct Services {
        TrainController& trainer;
        WorkspaceEditor& editor;
        Exporter& exporter;
        Navigator& navigator;
        Notifier& notifier;
    };

    explicit CheckpointPanel(const Services& services);

    // The buttons, which the owner places.
    QWidget* controls() const { return m_controls; }
    void setFolder(const std::filesystem::path& folder);
    // Takes the current state of the run in that folder.
    void setRun(const RunSummary& run, const Checkpoints& listed);

signals:
    void changed();

private:
    void makeActions();
    void relist();
    void showListing(const Checkpoints& listed);
    void showRanking();
    void refreshActions();
    void confirmDelete();
    void confirmResume(const CheckpointInfo& checkpoint);
    void change(const std::function<void()>& job);

    Services m_services;
    std::filesystem::path m_folder;
    std::optional<RunSummary> m_run;
    Checkpoints m_listed;
    TableOf<CheckpointInfo>* m_table;
    QWidget* m_controls;
    QComboBox* m_rankBy;
    QAction* m_load = nullptr;
    QAction* m_export = nullptr;
    QAction* m_delete = nullptr;
    QAction* m_evaluate = nullptr;
    QAction* m_resume = nullptr;
    QAction* m_startFrom = nullptr;
    QAction* m_pin = nullptr;
    QAction* m_reveal = nullptr;
    Background m_background;
};

}
