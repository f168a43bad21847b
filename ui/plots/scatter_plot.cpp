#include "ui/plots/scatter_plot.h"

#include "core/curves/series.h"
#include "ui/common/theme.h"

#include <algorithm>
#include <cmath>
#include <qcustomplot.h>
#include <set>
#include <utility>

namespace trainyard::ui {
namespace {

bool isFinitePoint(QPointF point) { return std::isfinite(point.x()) && std::isfinite(point.y()); }

// Keeps one point in each cell of a grid that is finer than the marks, so no outlier is lost.
QList<QPointF> onePerCell(QList<QPointF> points, double lowest, double extent) {
    constexpr double cells = 300;
    const auto cellOf = [&](double value) { return static_cast<int>((value - lowest) / extent * cells); };
    std::set<std::pair<int, int>> taken;
    points.removeIf([&](QPointF point) { return !taken.emplace(cellOf(point.x()), cellOf(point.y())).second; });
    return points;
}

}

ScatterPlot::ScatterPlot(QString xTitle, QString yTitle) : m_xTitle(std::move(xTitle)), m_yTitle(std::move(yTitle)) {
    setCursor(Qt::CrossCursor);
}

void ScatterPlot::present(QList<QPointF> points) {
    m_points = std::move(points);
    m_selected.reset();
    m_region.reset();
    redraw();
}

void ScatterPlot::setSelected(std::optional<std::size_t> point) {
    m_selected = point;
    canvas().update();
}

void ScatterPlot::clearRegion() {
    m_region.reset();
    canvas().update();
}

bool ScatterPlot::fill() {
    constexpr qsizetype mostDrawn = 20'000;
    constexpr qsizetype fewPoints = 400;
    auto points = m_points;
    points.removeIf([](QPointF point) { return !isFinitePoint(point); });
    if (points.isEmpty()) return false;
    Extremes values;
    for (const auto& point : points) {
        values.include(point.x());
        values.include(point.y());
    }
    fitValues(values.lowest, values.highest, false);
    const auto range = canvas().yAxis->range();
    canvas().xAxis->setRange(range);
    canvas().xAxis->setNumberFormat("g");
    canvas().xAxis->setLabel(m_xTitle);
    canvas().yAxis->setLabel(m_yTitle);

    const bool few = points.size() <= fewPoints;
    if (points.size() > mostDrawn) points = onePerCell(points, range.lower, range.size());
    std::ranges::sort(points, {}, &QPointF::x);
    addGraph({{range.lower, range.lower}, {range.upper, range.upper}},
             QPen(palette().color(QPalette::PlaceholderText), 1, Qt::DashLine));
    auto* graph = addGraph(points, Qt::NoPen);
    graph->setLineStyle(QCPGraph::lsNone);
    const auto colour = translucent(seriesColour(0, palette()), few ? 170 : 90);
    graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(Qt::transparent), colour, few ? 7.0 : 5.0});
    return true;
}

QPointF ScatterPlot::pixelAt(QPointF value) const {
    return {canvas().xAxis->coordToPixel(value.x()), canvas().yAxis->coordToPixel(value.y())};
}

QPointF ScatterPlot::valueAt(QPointF pixel) const {
    return {canvas().xAxis->pixelToCoord(pixel.x()), canvas().yAxis->pixelToCoord(pixel.y())};
}

QPointF ScatterPlot::pixelOf(std::size_t point) const { return pixelAt(m_points.at(static_cast<qsizetype>(point))); }

std::optional<std::size_t> ScatterPlot::pointNear(QPointF pixel) const {
    std::optional<std::size_t> nearest;
    double least = 0.7 * fontMetrics().height();
    for (std::size_t point = 0; std::cmp_less(point, m_points.size()); ++point) {
        if (const double distance = QLineF(pixel, pixelOf(point)).length(); distance < least) {
            least = distance;
            nearest = point;
        }
    }
    return nearest;
}

void ScatterPlot::paintOver(QPainter& painter) const {
    painter.drawText(
        captionArea(), Qt::AlignRight | Qt::AlignVCenter,
        fontMetrics().elidedText(tr("Click a point, or drag a region"), Qt::ElideRight, captionArea().width()));
    const auto colour = seriesColour(1, palette());
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    if (m_region) {
        painter.setPen(colour);
        painter.setBrush(translucent(colour, 28));
        painter.drawRect(QRectF(pixelAt(m_region->topLeft()), pixelAt(m_region->bottomRight())).normalized());
    }
    if (m_selected && isFinitePoint(pixelOf(*m_selected))) {
        painter.setPen(QPen(palette().color(QPalette::Base), 2));
        painter.setBrush(colour);
        painter.drawEllipse(pixelOf(*m_selected), 7, 7);
    }
    painter.restore();
}

void ScatterPlot::mousePressEvent(QMouseEvent* event) {
    m_pressedAt =
        event->button() == Qt::LeftButton && !m_points.isEmpty() ? std::optional(event->position()) : std::nullopt;
    m_dragging = false;
}

void ScatterPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!m_pressedAt) return;
    m_dragging =
        m_dragging || (event->position() - *m_pressedAt).manhattanLength() >= QApplication::startDragDistance();
    if (!m_dragging) return;
    m_region = QRectF(valueAt(*m_pressedAt), valueAt(event->position())).normalized();
    canvas().update();
}

void ScatterPlot::mouseReleaseEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
    if (!std::exchange(m_pressedAt, std::nullopt)) return;
    if (m_dragging) {
        std::vector<std::size_t> inside;
        for (qsizetype point = 0; point < m_points.size(); ++point)
            if (isFinitePoint(m_points[point]) && m_region->contains(m_points[point])) inside.push_back(point);
        emit regionPicked(inside);
    } else if (const auto point = pointNear(event->position())) {
        setSelected(point);
        emit pointPicked(*point);
    } else if (m_region) {
        clearRegion();
        emit regionCleared();
    }
}

}
