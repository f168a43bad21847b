#pragma once

#include "core/metrics/results.h"

#include <QWidget>

#include <memory>
#include <optional>

namespace trainyard {
class LoadedModel;
class Predictions;
class ScoreReport;
struct Dataset;
struct Example;
struct Plan;
}

namespace trainyard::ui {

struct Tab {
    QString title;
    QWidget* page = nullptr;
};

// How the start page and the File menu offer an embedded example.
struct ExampleChoice {
    std::string name;  // as unpackExample takes it
    QString buttonName;
    QString buttonText;
    QString detail;
    QString menuText;
};

// A part of the experiment preview that needs the model's tokenizer, and so is filled in after the rest.
class PlanView : public QWidget {
public:
    virtual void present(std::shared_ptr<const Plan> plan) = 0;
    // Drops the plan, and shows `reason` in its place.
    virtual void showNothing(const QString& reason) = 0;
};

// What the experiment preview shows of a task's data. The caller owns the widgets, and either may be null.
struct DataSummary {
    QString answers;               // such as "5 labels, one a row"
    Tab rows;                      // the rows as the task reads them, shown before the file's own
    Tab overview;                  // beside the rows, such as the labels' counts
    bool splitsLongRows = false;   // whether a row above data.max_length is read in parts, and not cut
    PlanView* planView = nullptr;  // one of those pages, if it needs the plan
};

// One model's answer in Try It.
class PredictionView : public QWidget {
public:
    // `predictions` has one row, for `row`, and is of the class that the task's predictor returns.
    virtual void present(const Example& row, const Predictions& predictions) = 0;
};

// A whole Try It page, for a task that does more than answer a text as it is typed. The model page opens on it, and
// scores no rows until the analysis is shown, since that would slow the model's answers for minutes.
class TryView : public QWidget {
public:
    // Of its tab.
    virtual QString title() const = 0;
    // Null for none. Another thread uses that model, so the view loads its own from the same folder.
    virtual void setModel(const LoadedModel* model) = 0;
    // Shows what the model does with a text that the analysis of `report` has listed.
    virtual void examine(const QString& /*text*/, const ScoreReport& /*report*/) {}
};

// How a model did on rows whose answers are known. The model page places its widgets, and then owns them.
class AnalysisView : public QObject {
    Q_OBJECT

public:
    virtual QList<Tab> tabs() const = 0;
    // For the right of the header. It may be null.
    virtual QWidget* controls() const { return nullptr; }

    // Called when a model has loaded, before any report of it.
    virtual void setModel(const LoadedModel& /*model*/) {}
    // `report` is of the class that the task's predictor returns.
    virtual void present(std::shared_ptr<const ScoreReport> report) = 0;
    // Drops the report, and shows `reason` in its place.
    virtual void showNothing(const QString& reason) = 0;

    // For the header. Empty without a report.
    virtual QStringList figures() const = 0;
    // The decision threshold that the user has set, if the model has one. Try It, predictions and exports use it.
    virtual std::optional<double> threshold() const { return std::nullopt; }
    // The confidence below which the user would leave a row to a person, if one is set; 0 turns the model's own
    // off. Predictions, the server and exports mark such rows.
    virtual std::optional<double> leastConfidence() const { return std::nullopt; }

signals:
    void figuresChanged();
    void thresholdChanged();
    // Opens the task's TryView on this text, which the report that it presents has.
    void examinationWanted(const QString& text);
};

// All that the window shows differently for a task. Each has a folder in ui/tasks and a line in registry.cpp, and no
// state. This class is itself the plain view, which serves any task that has none of its own.
class TaskView {
public:
    virtual ~TaskView() = default;

    // Any of the task's names.
    virtual std::string task() const { return {}; }
    virtual std::optional<ExampleChoice> example() const { return std::nullopt; }

    // The keys that the form shows besides the common ones.
    virtual Strings commonSettings() const { return {}; }

    // The dataset is empty until the data has been read.
    virtual DataSummary summarize(const std::shared_ptr<const Dataset>& dataset) const;

    // The test metrics in a run's header, without their prefix. `task` is the run's name for the task.
    virtual Strings headlineMetrics(const std::string& task) const;
    // Whether a run's evaluations have samples of written text.
    virtual bool hasSamples() const { return false; }

    // How many texts Try It asks for. Those beyond the model's sourceCount may be left empty.
    virtual std::size_t textCount(const LoadedModel& model) const;
    // `name` starts the object names of its widgets. The caller owns these two.
    virtual PredictionView* makePredictionView(const QString& name, const LoadedModel& model) const;
    virtual AnalysisView* makeAnalysisView() const;
    // Null for the usual Try It, which shows the prediction view. The caller owns it.
    virtual TryView* makeTryView() const { return nullptr; }
};

// Each of these metrics as its name and value, for AnalysisView::figures.
QStringList figuresOf(const Results& metrics, const Strings& names);

}
