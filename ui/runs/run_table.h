#pragma once

#include "core/store/workspace.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

class Desk;

using SharedRun = std::shared_ptr<const RunSummary>;

QString statusText(RunStatus status);

// A table of runs, with what can be done to them.
class RunTable : public TableOf<SharedRun> {
    Q_OBJECT

public:
    enum class Order { Newest, Rank };

    RunTable(const char* name, Desk& desk);

    // `settings` get a column each.
    void present(const std::shared_ptr<const Runs>& runs, const Strings& settings, Order order);
    // Buttons for the commonest actions, and a menu of the others.
    QList<QWidget*> makeButtons();

private:
    void makeActions();
    void refreshActions();
    void editNotes(const RunSummary& run);
    void confirmDelete();

    Desk& m_desk;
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
