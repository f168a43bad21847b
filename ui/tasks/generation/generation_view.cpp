#include "ui/tasks/generation/generation_view.h"

#include "core/tasks/generation/predictions.h"
#include "ui/common/text.h"
#include "ui/common/writing_table.h"
#include "ui/tasks/plain_views.h"

#include <QCoreApplication>

namespace trainyard::ui {
namespace {

class OutputView final : public TextPredictionView {
public:
    using TextPredictionView::TextPredictionView;

protected:
    QString textOf(const Predictions& predictions) const override {
        return toQt(dynamic_cast<const GeneratedTexts&>(predictions).texts().front());
    }
};

class GenerationAnalysis final : public AnalysisView {
public:
    QList<Tab> tabs() const override { return {{.title = tr("&Outputs"), .page = m_outputs}}; }

    void present(std::shared_ptr<const ScoreReport> report) override {
        const auto& written = dynamic_cast<const GenerationReport&>(*report).report();
        m_outputs->present(written.writings);
        m_figures = figuresOf(written.metrics, {"bleu", "rougeL", "exact_match", "perplexity"});
        m_figures.prepend(tr("%L1 sources").arg(written.writings.size()));
    }

    void showNothing(const QString& reason) override {
        m_figures.clear();
        m_outputs->setEmptyState(reason);
        m_outputs->setContents({});
    }

    QStringList figures() const override { return m_figures; }

private:
    WritingTable* m_outputs = new WritingTable("outputs", tr("Outputs"));
    QStringList m_figures;
};

class GenerationView final : public TaskView {
    Q_DECLARE_TR_FUNCTIONS(GenerationView)

public:
    std::string task() const override { return "generation"; }

    std::optional<ExampleChoice> example() const override {
        return ExampleChoice{.name = "example-generation",
                             .buttonName = "generationExample",
                             .buttonText = tr("Try the &generation example"),
                             .detail =
                                 tr("Learn to write a message from an order's record. It needs no download either."),
                             .menuText = tr("Open the &Generation Example")};
    }

    DataSummary summarize(const std::shared_ptr<const Dataset>& /*dataset*/) const override {
        return {.answers = tr("a text to write for each")};
    }

    bool hasSamples() const override { return true; }

    PredictionView* makePredictionView(const QString& name, const LoadedModel& /*model*/) const override {
        return new OutputView(name);
    }

    AnalysisView* makeAnalysisView() const override { return new GenerationAnalysis; }
};

}

const TaskView& generationView() {
    static const GenerationView view;
    return view;
}

}
