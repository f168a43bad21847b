#pragma once

#include "core/store/checkpoints.h"
#include "core/tasks/file_use.h"
#include "ui/services/background.h"

#include <QMap>
#include <QWidget>

#include <map>

class QComboBox;
class QHBoxLayout;
class QLabel;
class QStackedWidget;
class QTabWidget;
class QToolButton;

namespace trainyard {
class LoadedModel;
class ScoreReport;
struct RunSummary;
}

namespace trainyard::ui {

class AnalysisView;
class Exporter;
class Notifier;
class ServePanel;
class TaskView;
class TryPanel;
class TryView;
class WorkspaceWatcher;

// One checkpoint: where it goes wrong, what it says of new text, and the ways to put it to use.
class ModelPage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        WorkspaceWatcher& workspace;
        Exporter& exporter;
        Notifier& notifier;
    };

    explicit ModelPage(const Services& services);

    // A run stands for its best checkpoint. Without `data`, it is scored on its run's held-out rows.
    void load(const std::filesystem::path& source, const std::filesystem::path& data, const std::filesystem::path& run);
    bool isServing() const;

signals:
    void reviewWanted(const std::filesystem::path& run);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Loaded;

    void unload(const QString& reason);
    void useModel(const Loaded& loaded, const std::filesystem::path& data);
    void useView(const TaskView& view);
    void useTryView(const TaskView& view);
    bool isTrying() const;
    void examine(const QString& text);
    void offerOtherModels(const Checkpoints& siblings);
    void chooseRows();
    void score();
    // If the chosen file has to be read in another way, asks how and scores it again. False if it does neither.
    bool askHowToScore(const Problem& problem);
    FileRequest requestFor(const std::filesystem::path& file, FileUse use) const;
    void refreshHeader();
    void predictFile();
    // The newest in the workspace that has a model to load. Null if there is none.
    const RunSummary* latestRun() const;
    void loadLatest();
    void offerLatest();
    // What shows in place of the tabs while there is no model.
    QWidget* makeOffer();
    void showOffer(bool shown);
    // What --set would be given for the model to decide as it does here.
    Strings overrides() const;

    Services m_services;
    std::shared_ptr<LoadedModel> m_model;                 // predicts only on the background thread
    std::map<const TaskView*, AnalysisView*> m_analyses;  // each is made when its task is first shown
    AnalysisView* m_analysis = nullptr;
    std::shared_ptr<const ScoreReport> m_report;     // that it presents
    std::map<const TaskView*, TryView*> m_tryViews;  // likewise; null for a task that uses m_try
    TryView* m_tryView = nullptr;
    bool m_scoringWaits = false;                          // until the analysis is shown
    QMap<QString, std::optional<DataConfig>> m_readings;  // of the scored files that the user was asked about
    QLabel* m_title;
    QLabel* m_name;
    QComboBox* m_rows;
    QLabel* m_figures;
    QHBoxLayout* m_figuresRow;
    QAction* m_predict;
    QAction* m_export;
    QAction* m_serve;  // shows the panel
    ServePanel* m_server;
    QTabWidget* m_tabs;
    QStackedWidget* m_tryPages;
    TryPanel* m_try;
    std::string m_runId;  // of the model's run, if it has one
    QAction* m_latest;
    QToolButton* m_latestButton;  // in the header, beside an older model
    QToolButton* m_offerButton;
    QLabel* m_offerText;
    QWidget* m_offer;
    std::filesystem::path m_run;  // empty if the model has none
    QToolButton* m_review = nullptr;
    Background m_background;
};

}
