#include "ui/tasks/regression/regression_view.h"

#include "core/predict/loaded_model.h"
#include "core/tasks/regression/predictions.h"
#include "core/tasks/regression/reading.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/histogram_plot.h"
#include "ui/tasks/regression/regression_analysis.h"

#include <QCoreApplication>
#include <QLocale>

#include <algorithm>

namespace trainyard::ui {
namespace {

QString scoreText(double value) { return toQt(formatScore(value)).replace('.', QLocale().decimalPoint()); }

class ScoreView final : public PredictionView {
public:
    explicit ScoreView(const QString& name) {
        m_score->setObjectName(name);
        m_score->setAccessibleDescription(tr("The predicted score"));
        m_score->setTextInteractionFlags(Qt::TextSelectableByMouse);
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(m_score);
        layout->addWidget(m_caption);
        layout->addStretch();
    }

    void present(const Example& row, const Predictions& predictions) override {
        m_score->setText(scoreText(dynamic_cast<const ScorePredictions&>(predictions).scores().front()));
        m_caption->setText(row.pair ? tr("The score of the two texts") : tr("The score of the text"));
    }

private:
    QLabel* m_score = shrinkable(makeLabel({}, Tone::Title));
    QLabel* m_caption = shrinkable(makeLabel({}, Tone::Muted));
};

class RegressionView final : public TaskView {
    Q_DECLARE_TR_FUNCTIONS(RegressionView)

public:
    std::string task() const override { return "regression"; }

    std::optional<ExampleChoice> example() const override {
        return ExampleChoice{.name = "example-regression",
                             .buttonName = "regressionExample",
                             .buttonText = tr("Try the regress&ion example"),
                             .detail = tr("Tell a rating from 1 to 5 from a model-written review and its title."),
                             .menuText = tr("Open the &Regression Example")};
    }

    DataSummary summarize(const std::shared_ptr<const Dataset>& dataset) const override {
        const auto values = trueValues(dataset->train);
        auto* plot = new HistogramPlot(tr("true value"));
        plot->setObjectName("valueCounts");
        plot->setTitle(tr("training rows by value"));
        plot->setEmptyText(tr("The distribution of the true values appears here."));
        plot->present(values);
        DataSummary summary{.overview = {.title = tr("Values"), .page = plot}};
        if (values.empty()) return summary;
        const auto [lowest, highest] = std::ranges::minmax(values);
        summary.answers = tr("a number for each, from %1 to %2").arg(scoreText(lowest), scoreText(highest));
        return summary;
    }

    // A model from elsewhere does not say whether it takes one text or two.
    std::size_t textCount(const LoadedModel& model) const override {
        return model.dataSettings().text.empty() ? 2 : model.sourceCount();
    }

    PredictionView* makePredictionView(const QString& name, const LoadedModel& /*model*/) const override {
        return new ScoreView(name);
    }

    AnalysisView* makeAnalysisView() const override { return new RegressionAnalysis; }
};

}

const TaskView& regressionView() {
    static const RegressionView view;
    return view;
}

}
