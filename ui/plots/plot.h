#pragma once

#include <QWidget>

class QCPGraph;
class QCPPainter;
class QCustomPlot;

namespace trainyard::ui {

// A QCustomPlot in the palette's colours, under a title. It is filled afresh each time it is drawn, and only while it
// is showing. Nothing outside this folder includes QCustomPlot.
class Plot : public QWidget {
    Q_OBJECT

public:
    void setTitle(const QString& title);
    // What it says while it has nothing to draw.
    void setEmptyText(const QString& text);
    void redraw();
    // At the widget's size, whether or not it is showing.
    void paintTo(QCPPainter& painter);
    std::pair<double, double> valueRange() const;

protected:
    Plot();

    // Adds the graphs and sets the axes. False if there is nothing to draw.
    virtual bool fill() = 0;
    // Paints on top of the graphs. It must be fast, since it runs whenever the mouse moves.
    virtual void paintOver(QPainter& /*painter*/) const {}

    QCustomPlot& canvas() const { return *m_canvas; }
    QCPGraph* addGraph(const QList<QPointF>& points, const QPen& pen);
    void fitValues(double lowest, double highest, bool logarithmic);
    // The strip above the axes, less the title.
    QRect captionArea() const;

    void changeEvent(QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void prepare();
    void paintWords(QPainter& painter) const;

    QCustomPlot* m_canvas;
    QString m_title;
    QString m_emptyText;
    bool m_filled = false;
};

}
