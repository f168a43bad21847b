#pragma once

#include "ui/common/data_table.h"
#include "ui/tasks/task_view.h"

namespace trainyard::ui {

// A prediction as one piece of text: its summary, unless textOf is overridden.
class TextPredictionView : public PredictionView {
public:
    explicit TextPredictionView(const QString& name);

    void present(const Example& row, const Predictions& predictions) override;

protected:
    virtual QString textOf(const Predictions& predictions) const;

private:
    QLabel* m_text;
};

// A table of a report's metrics.
class MetricsAnalysis final : public AnalysisView {
    Q_OBJECT

public:
    MetricsAnalysis();

    QList<Tab> tabs() const override { return {{.title = tr("&Metrics"), .page = m_table}}; }
    void present(std::shared_ptr<const ScoreReport> report) override;
    void showNothing(const QString& reason) override;
    QStringList figures() const override;

private:
    Results m_metrics;
    TableOf<Results::value_type>* m_table;
};

}
