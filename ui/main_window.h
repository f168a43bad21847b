#pragma once

#include "ui/services/data_session.h"
#include "ui/services/exporter.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"
#include "ui/services/open_target.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_editor.h"
#include "ui/services/workspace_watcher.h"

#include <QMainWindow>

class QActionGroup;
class QMenu;
class QStackedWidget;

namespace trainyard::ui {

class Banner;
class DataPage;
class ExperimentPage;
class ModelPage;
class QueuePage;
class RunPage;
class RunsPage;
class StartPage;
class TrainingBar;

// The menus and the pages. It opens each path on the right page, and saves edits and runs before it closes.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    // A configuration, a data file, a run, a model, or a folder of runs or of checkpoints.
    void open(const std::filesystem::path& path);
    void openExample(const std::string& name);
    // Closes with no questions, once any run has saved.
    void shutDown();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void makePages();
    void makeMenus();
    void addThemes(QMenu& menu);
    void addHelp(QMenu& menu);
    void connectPages();
    void connectData();
    void connectServices();
    void connectCuration();
    void chooseDataFile();
    void chooseConfig();
    void chooseFolder();
    void openFound(const std::function<OpenTarget()>& find, const std::filesystem::path& weights = {});
    void showTarget(const OpenTarget& target, const std::filesystem::path& weights);
    void showExperiment(const OpenTarget& target, const std::filesystem::path& weights);
    void showReview(const OpenTarget& ofRun, const std::filesystem::path& trainingFile);
    void showUnlabelledFile();
    void startFrom(const std::filesystem::path& weights);
    void showPage(QWidget* page);
    void showProblem(const Problem& problem);
    void mentionWaitingRuns();
    void refreshTitle();

    Notifier m_notifier;
    Navigator m_navigator;
    DataSession m_dataSession{m_notifier};
    WorkspaceWatcher m_workspace;
    Exporter m_exporter{m_workspace, m_notifier};
    TrainController m_trainer;  // destroyed before the exporter, so that a run saves without waiting for an export
    WorkspaceEditor m_editor{m_workspace, m_trainer, m_notifier};
    Banner* m_banner;
    QStackedWidget* m_pages;
    QActionGroup* m_pageActions;
    StartPage* m_start;
    ExperimentPage* m_experiment;
    DataPage* m_data;
    RunPage* m_run;
    RunsPage* m_runs;
    QueuePage* m_queue;
    ModelPage* m_model;
    TrainingBar* m_trainingBar;
    QMenu* m_editMenu = nullptr;
    std::filesystem::path m_mentionedQueue;
    bool m_startingNewRun = false;
    bool m_closing = false;
    Background m_background;
};

}
