#pragma once

#include "ui/pages/run/checkpoint_panel.h"
#include "ui/services/run_follower.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QTabWidget;

namespace trainyard::ui {

class Dashboard;
class SamplesPanel;
class SitesPanel;
class VerdictPanel;

// One run's curves, checkpoints and log, whether it is over or is being trained here or elsewhere.
class RunPage : public QWidget {
    Q_OBJECT

public:
    using Services = CheckpointPanel::Services;

    explicit RunPage(const Services& services);

    // An empty path clears the page.
    void showRun(const std::filesystem::path& run);
    // For a folder of checkpoints that is not a run.
    void showCheckpoints(const std::filesystem::path& folder);
    QAction* resumeAction() const { return m_resume; }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void makeTabs();
    void refresh();
    void refreshTabs();
    void refreshLog();
    void refreshActions();
    void takeStep(const NextStep& step);
    QString factsText() const;

    Services m_services;
    std::filesystem::path m_folder;
    std::optional<PlottedRun> m_run;
    bool m_followsTrainer = true;  // then it shows the next run that the trainer begins
    std::shared_ptr<const History> m_logged;
    std::size_t m_loggedLines = 0;
    QLabel* m_title;
    QLabel* m_status;
    QLabel* m_facts;
    QLabel* m_error;
    QAction* m_resume;
    QAction* m_clone;
    VerdictPanel* m_verdict;
    Dashboard* m_dashboard;
    QTabWidget* m_tabs;
    CheckpointPanel* m_checkpoints;
    SamplesPanel* m_samples;
    SitesPanel* m_sites;
    QPlainTextEdit* m_log;
    RunFollower m_follower;
};

}
