#pragma once

#include "core/store/workspace.h"
#include "ui/common/data_table.h"
#include "ui/pages/shared/run_columns.h"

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

    using Names = std::map<std::filesystem::path, std::string>;
    using Colours = std::map<std::filesystem::path, int>;

    // `settings` are those that the runs differ in. `names` has one for each run.
    void present(std::shared_ptr<const Runs> runs, const Strings& settings, Names names, Order order);
    // These runs get a swatch before their name.
    void setColours(Colours colours);
    // Buttons for the commonest actions, and a menu of the others.
    QList<QWidget*> makeButtons();

private:
    void makeActions();
    void showColumns();
    void chooseColumns();
    void refreshActions();
    void editNotes(const RunSummary& run);
    void confirmDelete();

    Services m_services;
    ColumnChooser m_chooser;
    std::shared_ptr<const Runs> m_runs = std::make_shared<Runs>();
    std::vector<RunColumn> m_offered;
    Names m_names;
    Colours m_colours;
    Order m_order = Order::Newest;
    QAction* m_columns = nullptr;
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
