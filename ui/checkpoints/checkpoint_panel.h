#pragma once

#include "core/store/workspace.h"
#include "ui/common/background.h"
#include "ui/common/data_table.h"

class QComboBox;

namespace trainyard::ui {

class Desk;

// The checkpoints of a run or of a plain folder, and all that can be done with them.
class CheckpointPanel : public QWidget {
    Q_OBJECT

public:
    explicit CheckpointPanel(Desk& desk);

    // For its owner to place.
    QWidget* controls() const { return m_controls; }
    void setFolder(const std::filesystem::path& folder);
    // The latest news of the run in that folder, if it is one.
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

    Desk& m_desk;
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
