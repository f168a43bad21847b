#pragma once

#include "core/store/workspace.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

class Exporter;
class Navigator;
class TrainController;
class WorkspaceEditor;

using SharedRun = std::shared_ptr<const RunSummary>;

// A table of runs, with what can be done to them.
class RunTable : public TableOf<SharedRun> {
    Q_OBJECT

public:
    enum class Order { Newest, Rank };

    struct Services {
        TrainController& trainer;
        WorkspaceEditor& editor;
        Exporter& exporter;
        Navigator& navigator;
    };

    RunTable(const char* name, const Services& services);

    // `settings` get a column each.
    void present(const std::shared_ptr<const Runs>& runs, const Strings& settings, Order order);
    // Buttons for the commonest actions, and a menu of the others.
    QList<QWidget*> makeButtons();

private:
    void makeActions();
    void refreshActions();
    void editNotes(const RunSummary& run);
    void confirmDelete();

    Services m_services;
    QAction* m_open = nullptr;
    QAction* m_inspect = nullptr;
    QAction* m_export = nullptr;
    QAction* m_notes = nullptr;
    QAction* m_clone = nullptr;
    QAction* m_resume = nullptr;
    QAction* m_reveal = nullptr;
    QAction* m_delete = nullptr;
};

}
