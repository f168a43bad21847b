#pragma once

#include "core/session/previewer.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

#include <QTimer>

class QTabWidget;

namespace trainyard::ui {

class Banner;
class CurvePlot;
class FirstRows;
class LengthPlot;
class PlanView;

// What a configuration's data looks like and what training on it will take, worked out as it is edited.
class PreviewPane : public QWidget {
    Q_OBJECT

public:
    // One of the two has a button above the rows: the second while the repeats and leaks are showing.
    PreviewPane(QAction* importAction, QAction* duplicatesAction);

    // Starts after a short delay, or when the pane is next shown. With `skipsTiming`, no step is timed.
    void preview(const Config& config, bool skipsTiming);
    void clear();
    // The base model in effect, which may be the task's default. Empty until the data has been read.
    const std::string& base() const { return m_base; }
    const RecipeChoices& choices() const { return m_chosen; }

signals:
    void columnsFound(const QStringList& choices);
    // The task that the data was read for. Empty while the data cannot be read.
    void taskFound(const std::string& task);
    // What the auto recipe chooses once the model is here, and where the task has defaults of its own.
    void choicesFound(const trainyard::RecipeChoices& choices, bool moreToCome);
    // What a monitor can watch: all that the run will measure once the model is here, and the main ones before.
    void metricsFound(const QStringList& metrics);
    void fieldWanted(const std::string& key);
    void baseModelWanted(const std::string& name);
    void failed(const trainyard::Problem& problem);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void start();
    void previewRun(bool mayDownload);
    void showRows(const RowsPreview& preview, const DataConfig& settings);
    void showData(const DataPreview& preview);
    void showTask(const std::shared_ptr<const Dataset>& dataset);
    void showDuplicates(const DataProfile& profile);
    void showRates(const std::shared_ptr<const Series>& rates);
    void showRun(const std::optional<RunPreview>& preview);
    RecipeChoices taskDefaults(const Plan* plan) const;
    void showChoices(RecipeChoices choices, const Plan* plan = nullptr);
    void showForecast(const QStringList& facts);
    void showFailure(const Problem& problem);

    Config m_config;
    bool m_skipsTiming = false;
    bool m_outdated = false;
    RowsPreview m_firstRows;
    std::optional<StepCounts> m_steps;
    bool m_stepsAwaitModel = false;  // the auto recipe chooses them
    bool m_runNeedsWeights = true;
    std::string m_base;  // the one in effect
    std::string m_suggestedBase;
    RecipeChoices m_chosen;
    std::shared_ptr<const Dataset> m_dataset;
    QString m_answers;
    Banner* m_banner;
    QLabel* m_summary;
    QLabel* m_taskChoice;
    QLabel* m_forecast;
    QAction* m_download;
    QToolButton* m_downloadButton;
    QToolButton* m_multilingualButton;
    QTabWidget* m_tabs;
    QTabWidget* m_overview;
    FirstRows* m_rows;
    TableOf<DuplicateRow>* m_duplicates;
    TableOf<RecipeChoice>* m_choices;
    QWidget* m_taskRows = nullptr;
    PlanView* m_planView = nullptr;
    LengthPlot* m_lengths;
    CurvePlot* m_rates;
    QTimer m_timer;
    std::shared_ptr<Previewer> m_previewer = std::make_shared<Previewer>();  // works only on the background thread
    Background m_background;
};

}
