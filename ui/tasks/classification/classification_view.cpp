#include "ui/tasks/classification/classification_view.h"

#include "core/tasks/classification/predictions.h"
#include "ui/common/count_table.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/tasks/classification/classification_analysis.h"

#include <QCoreApplication>

#include <algorithm>

namespace trainyard::ui {
namespace {

// The predicted labels, above the probability of every label.
class ProbabilitiesView final : public PredictionView {
public:
    explicit ProbabilitiesView(const QString& name) {
        m_chosen->setObjectName(name);
        m_chosen->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(m_chosen);
        layout->addWidget(m_table, 1);
    }

    void present(const Example& /*row*/, const Predictions& predictions) override {
        const auto& labelled = dynamic_cast<const LabelPredictions&>(predictions);
        const auto& names = labelled.labels().names;
        const auto& prediction = labelled.rows().front();
        QStringList chosen;
        for (const int label : prediction.labels) chosen << toQt(names[label]);
        m_chosen->setText(chosen.isEmpty() ? tr("No label is above the threshold") : chosen.join(", "));

        Results shares;
        for (std::size_t label = 0; label < prediction.probabilities.size(); ++label)
            shares.emplace_back(names[label], prediction.probabilities[label]);
        std::ranges::stable_sort(shares, std::greater(), &Results::value_type::second);
        m_table->setRows(shares,
                         {{tr("Label"), [](const auto& share) { return withBar(textCell(share.first), share.second); }},
                          {tr("Probability"), [](const auto& share) { return numberCell(share.second, 3); }}});
    }

private:
    QLabel* m_chosen = shrinkable(makeLabel({}, Tone::PageTitle));
    TableOf<Results::value_type>* m_table = new TableOf<Results::value_type>("probabilities", tr("Probabilities"));
};

class ClassificationView final : public TaskView {
    Q_DECLARE_TR_FUNCTIONS(ClassificationView)

public:
    std::string task() const override { return "single_label"; }

    std::optional<ExampleChoice> example() const override {
        return ExampleChoice{
            .name = "example",
            .buttonName = "example",
            .buttonText = tr("Try the e&xample"),
            .detail = tr("Sort model-written support messages by topic. It takes seconds and needs no download."),
            .menuText = tr("Open the &Example")};
    }

    DataSummary summarize(const std::shared_ptr<const Dataset>& dataset) const override {
        const auto& labels = dataset->labels;
        auto* table = new CountTable("labelCounts", tr("Labels"));
        table->setEmptyState(tr("The labels and their counts appear here."));
        table->present(tr("Label"), labels.names, labelCounts(dataset->train, labels.names.size()),
                       labelCounts(dataset->valid, labels.names.size()));
        return {.answers = (labels.multiLabel ? tr("%L1 labels, any number a row") : tr("%L1 labels, one a row"))
                               .arg(labels.names.size()),
                .overview = {.title = tr("Labels"), .page = table}};
    }

    Strings headlineMetrics(const std::string& /*task*/) const override { return {"accuracy", "f1_macro"}; }

    PredictionView* makePredictionView(const QString& name, const LoadedModel& /*model*/) const override {
        return new ProbabilitiesView(name);
    }

    AnalysisView* makeAnalysisView() const override { return new ClassificationAnalysis; }
};

}

const TaskView& classificationView() {
    static const ClassificationView view;
    return view;
}

}
