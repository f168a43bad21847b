#pragma once

#include "ui/pages/shared/run_table.h"
#include "ui/services/run_follower.h"

class QLineEdit;
class QTabWidget;

namespace trainyard::ui {

class Dashboard;
class WorkspaceWatcher;

// A workspace's runs, with the curves and settings of the selected ones side by side.
class RunsPage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        TrainController& trainer;
        WorkspaceWatcher& workspace;
        WorkspaceEditor& editor;
        Exporter& exporter;
        Navigator& navigator;
    };

    explicit RunsPage(const Services& services);

    void compare(const QStringList& runs);

signals:
    void workspaceChosen(const std::filesystem::path& folder);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showListing();
    void followSelection();
    void showComparison();
    // A run keeps its colour from one comparison to the next.
    int colourOf(const std::filesystem::path& run);

    Services m_services;
    std::map<std::filesystem::path, int> m_colours;
    QLabel* m_folder;
    QLineEdit* m_filter;
    RunTable* m_table;
    QAction* m_new;
    Dashboard* m_dashboard;
    TableOf<std::string>* m_differences;
    QTabWidget* m_tabs;
    RunFollower m_follower;
};

}
