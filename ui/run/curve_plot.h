#pragma once

#include <QWidget>

#include <map>
#include <vector>

class QCPGraph;
class QCPItemText;
class QCustomPlot;

namespace trainyard::ui {

// Values against steps. Every point is kept, and one that cannot be drawn leaves a gap.
// This is the only class that knows QCustomPlot.
class CurvePlot : public QWidget {
    Q_OBJECT

public:
    enum class Stroke { Faint, Line, Marked, Dashed };
    struct Look {
        int colour = 0;
        Stroke stroke = Stroke::Line;
    };

    explicit CurvePlot(QString emptyText);

    // A faint curve stays out of the legend.
    void add(const QString& curve, Look look, double step, double value);
    void clear();
    void setLogarithmic(bool logarithmic);
    void setLastStep(double step) { m_lastStep = step; }
    // Shows this stretch of steps, or all of them if it is empty.
    void zoomTo(double from, double to);
    void redraw();

    qsizetype pointCount(const QString& curve) const;
    std::pair<double, double> valueRange() const;

signals:
    void zoomed(double from, double to);

protected:
    void changeEvent(QEvent* event) override;

private:
    struct Curve {
        QCPGraph* graph = nullptr;
        Look look;
        std::vector<std::pair<double, double>> points;
    };

    void draw(const Curve& curve, double step, double value);
    void applyColours();
    void showReadout(QPoint position);

    QCustomPlot* m_plot;
    QCPItemText* m_emptyText;
    std::map<QString, Curve> m_curves;
    double m_lowest = 0;
    double m_highest = 0;
    bool m_hasValues = false;
    double m_lastStep = 0;
    bool m_logarithmic = false;
    bool m_zoomed = false;
    bool m_settingRange = false;
};

}
