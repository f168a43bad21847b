#pragma once

#include "core/curves/chart.h"
#include "ui/plots/plot.h"

namespace trainyard::ui {

// The axis, range and smoothing that the plots of a dashboard share.
struct CurveView {
    Axis axis = Axis::Step;
    double from = 0;
    double to = 1;
    double smoothing = 0;
    bool logarithmic = false;
};

// One metric's curves. It asks for a new range or cursor through its signals, so that several move as one.
class CurvePlot : public Plot {
    Q_OBJECT

public:
    CurvePlot();

    void present(Chart chart, const CurveView& view);
    void setView(const CurveView& view);
    void setReadingAt(std::optional<double> position);
    // Whether the latest values are read out while there is no cursor.
    void setReadsLatest(bool reads) { m_readsLatest = reads; }
    // For curves over something other than updates.
    void setStepName(const QString& name) { m_stepName = name; }
    const Chart& chart() const { return m_chart; }
    const CurveView& view() const { return m_view; }

signals:
    void rangeWanted(double from, double to);
    void wholeWanted();
    void readingWanted(std::optional<double> position);

protected:
    bool fill() override;
    void paintOver(QPainter& painter) const override;

    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;
    bool event(QEvent* event) override;

private:
    void addTrace(const Trace& trace);
    QCPGraph* addValues(const Timeline& timeline, const Values& values, const QPen& pen);
    bool smooths(const Trace& trace) const;
    // Of the point under the cursor, or of the latest if there is no cursor.
    std::optional<std::size_t> readIndex(const Trace& trace) const;
    QPointF pixelOf(const Series& series, std::size_t index) const;
    void paintReadings(QPainter& painter) const;
    QString readingsText() const;
    void pan(double distance);
    void zoom(double factor, double around);

    Chart m_chart;
    CurveView m_view;
    QString m_stepName = tr("step");
    std::map<std::shared_ptr<const Series>, Smoother> m_smoothers;
    Extremes m_inView;
    std::optional<double> m_reading;
    bool m_readsLatest = true;
    double m_draggedFrom = 0;
};

}
