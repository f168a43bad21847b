#pragma once

#include "ui/config/config_document.h"
#include "ui/run/run_follower.h"
#include "ui/run/train_controller.h"

#include <QWidget>

class QAction;
class QSplitter;

namespace trainyard::ui {

class Banner;
class CheckpointPanel;
class ConfigEditor;
class Curves;
class StatusStrip;
class TryPanel;

// The page on which one configuration is edited and trained, and its latest run is shown.
class Workbench : public QWidget {
    Q_OBJECT

public:
    struct Subject {
        ConfigDocument::Source config;
        std::filesystem::path runsFolder;   // where new runs go
        std::filesystem::path run;          // to show, if any
        std::filesystem::path checkpoints;  // a plain folder of them to list, if any
        std::filesystem::path model;        // to load, if any
    };

    explicit Workbench(Banner& banner);
    ~Workbench() override;

    void open(const Subject& subject);
    ConfigDocument& document() { return m_document; }
    // Takes in what is being typed. False if the configuration is not valid.
    bool commitEdits();
    bool training() const { return m_controller.running(); }
    void stop();
    QList<QAction*> runActions() const { return {m_train, m_resume, m_stop}; }

signals:
    void trainingChanged(bool training);

private:
    void makeActions();
    void makeLayout();
    void train();
    void resume();
    void take(const std::vector<Event>& events);
    void takeFromTrainer(const std::vector<Event>& events);
    void takeInfo(const RunInfo& info);
    void showRun(const std::filesystem::path& run);
    void showProblem(const Problem& problem);
    void updateActions();

    Banner& m_banner;
    ConfigDocument m_document;
    ConfigEditor* m_editor;
    StatusStrip* m_status;
    Curves* m_curves;
    CheckpointPanel* m_checkpoints;
    TryPanel* m_try;
    QList<QSplitter*> m_splitters;
    QAction* m_train = nullptr;
    QAction* m_resume = nullptr;
    QAction* m_stop = nullptr;
    std::filesystem::path m_runsFolder;
    std::filesystem::path m_run;
    std::optional<RunStatus> m_runStatus;
    std::string m_trainedText;
    bool m_resuming = false;
    RunFollower m_follower;
    TrainController m_controller;
};

}
