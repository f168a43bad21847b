#include "ui/tasks/plain_views.h"

#include "core/tasks/task_predictor.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace trainyard::ui {

TextPredictionView::TextPredictionView(const QString& name) : m_text(wrapping(makeLabel({}, Tone::PageTitle))) {
    m_text->setObjectName(name + "Text");
    m_text->setAlignment(Qt::AlignTop);
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setLayout(rowOf({m_text}, m_text));
    layout()->setContentsMargins({});
}

void TextPredictionView::present(const Example& /*row*/, const Predictions& predictions) {
    m_text->setText(textOf(predictions));
}

QString TextPredictionView::textOf(const Predictions& predictions) const { return toQt(predictions.summary(0)); }

MetricsAnalysis::MetricsAnalysis() : m_table(new TableOf<Results::value_type>("metrics", tr("Metrics"))) {}

void MetricsAnalysis::present(std::shared_ptr<const ScoreReport> report) {
    m_metrics = report->metrics();
    m_table->setRows(m_metrics, {{tr("Metric"), [](const auto& metric) { return textCell(metric.first); }},
                                 {tr("Value"), [](const auto& metric) { return numberCell(metric.second); }}});
}

void MetricsAnalysis::showNothing(const QString& reason) {
    m_metrics.clear();
    m_table->setEmptyState(reason);
    m_table->setContents({});
}

QStringList MetricsAnalysis::figures() const {
    constexpr qsizetype mostFigures = 4;
    return figuresOf(m_metrics, namesOf(m_metrics)).mid(0, mostFigures);
}

}
