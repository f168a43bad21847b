#pragma once

#include "core/store/events.h"
#include "ui/run/curve_plot.h"

class QComboBox;
class QPlainTextEdit;

namespace trainyard::ui {

// A run's loss, metrics, learning rate and log, drawn from its events.
class Curves : public QWidget {
    Q_OBJECT

public:
    Curves();

    void clear();
    void take(const std::vector<Event>& events);

private:
    void takeStep(const StepEvent& step);
    void takeEvaluation(const EvalEvent& evaluation);
    void plotMetrics(const EvalEvent& evaluation);
    void replotMetrics();
    std::array<CurvePlot*, 3> plots() const { return {m_loss, m_metrics, m_rate}; }

    CurvePlot* m_loss;
    CurvePlot* m_metrics;
    CurvePlot* m_rate;
    QComboBox* m_metricChoice;
    QPlainTextEdit* m_log;
    std::vector<EvalEvent> m_evaluations;
    std::int64_t m_totalSteps = 0;
    double m_smoothedLoss = 0;
    double m_smoothedWeight = 0;
};

}
