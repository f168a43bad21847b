#include "ui/tasks/task_view.h"

#include "core/predict/loaded_model.h"
#include "core/tasks/choice.h"
#include "ui/common/table_model.h"
#include "ui/common/text.h"
#include "ui/tasks/plain_views.h"

namespace trainyard::ui {

DataSummary TaskView::summarize(const std::shared_ptr<const Dataset>& dataset) const {
    return {.answers = QObject::tr("for the task %1").arg(toQt(dataset->task))};
}

Strings TaskView::headlineMetrics(const std::string& task) const { return describeTask(task).plottedMetrics; }

std::size_t TaskView::textCount(const LoadedModel& model) const { return model.sourceCount(); }

PredictionView* TaskView::makePredictionView(const QString& name, const LoadedModel& /*model*/) const {
    return new TextPredictionView(name);
}

AnalysisView* TaskView::makeAnalysisView() const { return new MetricsAnalysis; }

QStringList figuresOf(const Results& metrics, const Strings& names) {
    QStringList figures;
    for (const auto& name : names) figures << toQt(name) + ' ' + numberCell(valueOf(metrics, name)).text;
    return figures;
}

}
