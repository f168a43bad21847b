#pragma once

#include "ui/plots/plot.h"

#include <optional>
#include <vector>

namespace trainyard::ui {

// Points on two axes of the same range, with the diagonal. A click picks a point, and a drag picks a region.
class ScatterPlot : public Plot {
    Q_OBJECT

public:
    ScatterPlot(QString xTitle, QString yTitle);

    // A point is known by its index. Those that are not finite are left out.
    void present(QList<QPointF> points);
    void setSelected(std::optional<std::size_t> point);
    std::optional<std::size_t> selected() const { return m_selected; }
    void clearRegion();
    QPointF pixelOf(std::size_t point) const;

signals:
    void pointPicked(std::size_t point);
    void regionPicked(const std::vector<std::size_t>& points);
    // By a click far from any point.
    void regionCleared();

protected:
    bool fill() override;
    void paintOver(QPainter& painter) const override;

    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    QPointF pixelAt(QPointF value) const;
    QPointF valueAt(QPointF pixel) const;
    std::optional<std::size_t> pointNear(QPointF pixel) const;

    QString m_xTitle;
    QString m_yTitle;
    QList<QPointF> m_points;
    std::optional<std::size_t> m_selected;
    std::optional<QRectF> m_region;  // in values, so that it survives a resize
    std::optional<QPointF> m_pressedAt;
    bool m_dragging = false;
};

}
