#pragma once

#include "ui/run/run_follower.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QTabWidget;

namespace trainyard::ui {

class CheckpointPanel;
class Dashboard;
class Desk;
class SamplesPanel;
class SitesPanel;

// One run's curves, checkpoints and log, whether it is over or is being trained here or elsewhere.
class RunPage : public QWidget {
    Q_OBJECT

public:
    explicit RunPage(Desk& desk);

    // Nothing, if `run` is empty.
    void showRun(const std::filesystem::path& run);
    // A folder of checkpoints that is no run.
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
    QString factsText() const;

    Desk& m_desk;
    std::filesystem::path m_folder;
    std::optional<PlottedRun> m_run;
    bool m_followsTrainer = true;  // and so moves on to the next run that it begins
    std::shared_ptr<const History> m_logged;
    std::size_t m_loggedLines = 0;
    QLabel* m_title;
    QLabel* m_status;
    QLabel* m_facts;
    QLabel* m_error;
    QAction* m_resume;
    QAction* m_clone;
    Dashboard* m_dashboard;
    QTabWidget* m_tabs;
    CheckpointPanel* m_checkpoints;
    SamplesPanel* m_samples;
    SitesPanel* m_sites;
    QPlainTextEdit* m_log;
    RunFollower m_follower;
};

}
