#include "ui/plots/curve_plot.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QToolTip>
#include <qcustomplot.h>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostFineTraces = 12;  // more are drawn coarsely, to keep dragging smooth
constexpr std::size_t mostDots = 60;

QString valueText(double value) { return std::isfinite(value) ? QLocale().toString(value, 'g', 4) : "–"; }

}

CurvePlot::CurvePlot() {
    setMouseTracking(true);
    setFocusPolicy(Qt::TabFocus);
    setAccessibleDescription(tr("Left and Right pan, plus and minus zoom, Home shows all."));
}

void CurvePlot::present(Chart chart, const CurveView& view) {
    m_chart = std::move(chart);
    std::erase_if(m_smoothers, [&](const auto& entry) {
        return std::ranges::count(m_chart.traces, entry.first, &Trace::series) == 0;
    });
    setTitle(m_chart.metric == "lr" ? tr("learning rate") : toQt(m_chart.metric));
    setView(view);
}

void CurvePlot::setView(const CurveView& view) {
    if (view.smoothing != m_view.smoothing) m_smoothers.clear();
    m_view = view;
    redraw();
}

void CurvePlot::setReadingAt(std::optional<double> position) {
    m_reading = position;
    canvas().update();
}

bool CurvePlot::smooths(const Trace& trace) const {
    return trace.kind == Trace::Kind::EachStep && m_view.smoothing > 0 && m_chart.metric != "lr";
}

QCPGraph* CurvePlot::addValues(const Timeline& timeline, const Values& values, const QPen& pen) {
    const int pixels = qRound((width() - fontMetrics().height() * 5) * devicePixelRatio());
    const int columns = std::max(1, m_chart.traces.size() <= mostFineTraces ? pixels : pixels / 2);
    QList<QPointF> points;
    for (const auto& point :
         outline(timeline, values, {m_view.axis, m_view.from, m_view.to, columns, m_view.logarithmic})) {
        points.emplace_back(point.position, point.value);
        m_inView.include(point.value);
    }
    return addGraph(points, pen);
}

void CurvePlot::addTrace(const Trace& trace) {
    const auto colour = seriesColour(trace.colour, palette());
    const auto& timeline = *trace.series->timeline;
    const auto& values = trace.series->values;
    if (trace.band) {
        auto* low = addValues(timeline, trace.band->low, Qt::NoPen);
        auto* high = addValues(timeline, trace.band->high, Qt::NoPen);
        high->setBrush(translucent(colour, 45));
        high->setChannelFillGraph(low);
        high->setAntialiasedFill(false);
    }
    if (trace.kind != Trace::Kind::EachStep) {
        const bool validation = trace.kind == Trace::Kind::Validation;
        auto* graph =
            addValues(timeline, values, QPen(colour, validation ? 2 : 1.5, validation ? Qt::SolidLine : Qt::DotLine));
        if (values.size() <= mostDots) graph->setScatterStyle({QCPScatterStyle::ssDisc, validation ? 6.0 : 3.0});
        return;
    }
    const bool few = m_chart.traces.size() <= mostFineTraces;
    const bool isNoisy = m_chart.metric != "lr";
    if (smooths(trace)) {
        addValues(timeline, values, QPen(translucent(colour, m_chart.ofOneRun ? 70 : 40), 0))->setAntialiased(false);
        auto& smoother = m_smoothers.try_emplace(trace.series, m_view.smoothing).first->second;
        addValues(timeline, smoother.follow(values), QPen(colour, m_chart.ofOneRun ? 1.5 : 0))->setAntialiased(few);
    } else {
        auto* graph = addValues(timeline, values, QPen(colour, m_chart.ofOneRun && !isNoisy ? 1.5 : 0));
        graph->setAntialiased(few && (!isNoisy || graph->dataCount() < width()));
    }
}

bool CurvePlot::fill() {
    m_inView = {};
    // Qt draws a wide pen fastest a segment at a time, and a thin one as a whole.
    canvas().setPlottingHint(QCP::phFastPolylines, m_chart.ofOneRun);
    for (const bool eachStep : {true, false})  // so that the sparse curves lie on top
        for (const auto& trace : m_chart.traces)
            if ((trace.kind == Trace::Kind::EachStep) == eachStep) addTrace(trace);
    auto* axis = canvas().xAxis;
    axis->setRange(m_view.from, m_view.to);
    axis->setNumberFormat("g");
    axis->setNumberPrecision(10);
    axis->ticker()->setTickCount(std::clamp(width() / (fontMetrics().height() * 7), 2, 8));
    axis->setLabel(QStringList{m_stepName, tr("epoch"), tr("seconds")}.at(static_cast<int>(m_view.axis)));
    if (m_inView.lowest > m_inView.highest) return false;
    fitValues(m_inView.lowest, m_inView.highest, m_view.logarithmic);
    return true;
}

std::optional<std::size_t> CurvePlot::readIndex(const Trace& trace) const {
    const auto& series = *trace.series;
    if (series.values.size() == 0 || !(m_reading || m_readsLatest)) return std::nullopt;
    return std::min(series.values.size() - 1, m_reading ? series.timeline->nearest(m_view.axis, *m_reading) : SIZE_MAX);
}

QPointF CurvePlot::pixelOf(const Series& series, std::size_t index) const {
    return {canvas().xAxis->coordToPixel(series.timeline->at(m_view.axis, index)),
            canvas().yAxis->coordToPixel(series.values[index])};
}

void CurvePlot::paintOver(QPainter& painter) const {
    paintReadings(painter);
    const QRectF area = canvas().axisRect()->rect();
    const auto text = palette().color(QPalette::Text);
    const auto isInView = [&](QPointF point) {
        return std::isfinite(point.y()) && area.adjusted(-2, -2, 2, 2).contains(point);
    };
    painter.setRenderHint(QPainter::Antialiasing);
    for (const auto& marker : m_chart.markers) {
        const auto centre = pixelOf(*marker.series, marker.index);
        if (!isInView(centre)) continue;
        const double radius = marker.best ? 7.5 : 5.5;
        painter.setPen(QPen(marker.best ? text : seriesColour(marker.colour, palette()), 1.4));
        painter.setBrush(marker.best ? seriesColour(marker.colour, palette()) : palette().base());
        painter.drawPolygon(QPolygonF({{-radius, 0}, {0, -radius}, {radius, 0}, {0, radius}}).translated(centre));
    }
    if (!m_reading) return;
    const double x = canvas().xAxis->coordToPixel(*m_reading);
    painter.setPen(translucent(text, 110));
    if (x >= area.left() && x <= area.right()) painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
    for (const auto& trace : m_chart.traces) {
        const auto index = readIndex(trace);
        if (!index || !isInView(pixelOf(*trace.series, *index))) continue;
        painter.setPen(QPen(palette().base(), 1.5));
        painter.setBrush(seriesColour(trace.colour, palette()));
        painter.drawEllipse(pixelOf(*trace.series, *index), 4, 4);
    }
}

// As many as fit beside the title. Of several runs only the validation values are given, if there are any.
void CurvePlot::paintReadings(QPainter& painter) const {
    const auto& traces = m_chart.traces;
    const bool validationOnly =
        !m_chart.ofOneRun && std::ranges::count(traces, Trace::Kind::Validation, &Trace::kind) > 0;
    auto area = captionArea();
    for (auto trace = traces.rbegin(); trace != traces.rend(); ++trace) {
        const bool validation = trace->kind == Trace::Kind::Validation;
        const auto index = readIndex(*trace);
        if (!index || (validationOnly && !validation)) continue;
        auto text = valueText(trace->series->values[*index]);
        if (m_chart.ofOneRun && traces.size() > 1) text = (validation ? tr("valid %1") : tr("train %1")).arg(text);
        const int textWidth = fontMetrics().horizontalAdvance(text);
        if (textWidth > area.width()) return;
        painter.setPen(seriesColour(trace->colour, palette()));
        painter.drawText(area, Qt::AlignRight | Qt::AlignVCenter, text);
        area.setRight(area.right() - textWidth - fontMetrics().height() * 2 / 3);
    }
}

QString CurvePlot::readingsText() const {
    QStringList lines;
    for (const auto& trace : m_chart.traces) {
        const auto index = readIndex(trace);
        if (!index) continue;
        const auto form =
            trace.kind == Trace::Kind::Validation ? tr("%1, validation: %2 at step %3") : tr("%1: %2 at step %3");
        lines << form.arg(toQt(trace.label), valueText(trace.series->values[*index]),
                          QLocale().toString(trace.series->timeline->at(Axis::Step, *index), 'f', 0));
        for (const auto& marker : m_chart.markers)
            if (marker.series == trace.series && marker.index == *index) lines << "    ◇ " + toQt(marker.name);
    }
    return lines.join('\n');
}

void CurvePlot::pan(double distance) { emit rangeWanted(m_view.from + distance, m_view.to + distance); }

void CurvePlot::zoom(double factor, double around) {
    emit rangeWanted(around + (m_view.from - around) * factor, around + (m_view.to - around) * factor);
}

void CurvePlot::mousePressEvent(QMouseEvent* event) { m_draggedFrom = event->position().x(); }

void CurvePlot::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (event->buttons().testFlag(Qt::LeftButton))
        pan((std::exchange(m_draggedFrom, x) - x) * (m_view.to - m_view.from) /
            std::max(1, canvas().axisRect()->width()));
    else
        emit readingWanted(canvas().xAxis->pixelToCoord(x));
}

void CurvePlot::mouseDoubleClickEvent(QMouseEvent* /*event*/) { emit wholeWanted(); }

void CurvePlot::wheelEvent(QWheelEvent* event) {
    zoom(std::pow(0.8, event->angleDelta().y() / 120.0), canvas().xAxis->pixelToCoord(event->position().x()));
}

void CurvePlot::keyPressEvent(QKeyEvent* event) {
    const double span = m_view.to - m_view.from;
    const double reading = m_reading.value_or(m_view.from + span / 2);
    const double direction = event->key() == Qt::Key_Left ? -1 : 1;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        if (event->modifiers().testFlag(Qt::ShiftModifier))
            emit readingWanted(std::clamp(reading + direction * span / 50, m_view.from, m_view.to));
        else
            pan(direction * span / 10);
        break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoom(0.5, reading); break;
    case Qt::Key_Minus: zoom(2, reading); break;
    case Qt::Key_Home: emit wholeWanted(); break;
    default: Plot::keyPressEvent(event);
    }
}

void CurvePlot::leaveEvent(QEvent* /*event*/) { emit readingWanted(std::nullopt); }

bool CurvePlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || m_chart.traces.empty()) return Plot::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), "<nobr>" + readingsText().toHtmlEscaped().replace('\n', "<br>") + "</nobr>",
                       this, QRect(help->pos(), QSize()).adjusted(-3, -3, 3, 3));
    return true;
}

}
