#pragma once

#include "ui/pages/shared/run_table.h"
#include "ui/services/run_follower.h"

class QLineEdit;
class QTabWidget;

namespace trainyard::ui {

class ComparisonPanel;
class Dashboard;
class RepeatsTable;
class WorkspaceWatcher;

// A workspace's runs, with the curves, scores and settings of the selected ones side by side.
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

    // Selects them. A single run is scored against the one before it, as soon as it is listed.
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
    void showSelectedScores();
    void showRepeats();
    // With one run selected, it adds the one that is the likeliest rival.
    void compareSelected();
    // A run keeps its colour from one comparison to the next, unless another of `runs` has that one.
    void giveColours(std::vector<PlottedRun>& runs);
    std::string nameOf(const RunSummary& run) const;

    Services m_services;
    std::map<std::filesystem::path, int> m_colours;
    QLabel* m_folder;
    QLineEdit* m_filter;
    RunTable* m_table;
    QAction* m_new;
    QAction* m_compare;
    Dashboard* m_dashboard;
    ComparisonPanel* m_comparison;
    RepeatsTable* m_repeats;
    TableOf<std::string>* m_differences;
    QTabWidget* m_tabs;
    Strings m_plottedNames;
    QString m_awaitedRun;  // to be compared once it is listed
    RunFollower m_follower;
};

}
