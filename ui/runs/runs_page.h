#pragma once

#include "ui/run/run_follower.h"
#include "ui/runs/run_table.h"

class QLineEdit;
class QTabWidget;

namespace trainyard::ui {

class Dashboard;

// A workspace's runs, with the curves and settings of the selected ones side by side.
class RunsPage : public QWidget {
    Q_OBJECT

public:
    explicit RunsPage(Desk& desk);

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

    Desk& m_desk;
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
