#include "ui/run/curve_plot.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QScopedValueRollback>
#include <QToolTip>
#include <qcustomplot.h>

#include <array>

namespace trainyard::ui {
namespace {

QColor curveColour(int index, bool dark) {
    constexpr std::array<QRgb, 5> onLight{0x2563c9, 0xd9620b, 0x14866d, 0x8e44ad, 0xb3261e};
    constexpr std::array<QRgb, 5> onDark{0x6ea8ff, 0xffa552, 0x4cd1ae, 0xcf94ea, 0xff8a80};
    return (dark ? onDark : onLight).at(index % onLight.size());
}

QColor translucent(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

}

CurvePlot::CurvePlot(QString emptyText) : m_plot(new QCustomPlot), m_emptyText(new QCPItemText(m_plot)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_plot->setMinimumSize(180, 110);

    // The legend gets a row of its own, off the curves.
    auto* legendRow = new QCPLayoutGrid;
    m_plot->plotLayout()->insertRow(0);
    m_plot->plotLayout()->addElement(0, 0, legendRow);
    m_plot->plotLayout()->setRowStretchFactor(0, 0.001);
    m_plot->plotLayout()->setRowSpacing(0);
    legendRow->addElement(0, 0, new QCPLayoutElement(m_plot));
    legendRow->addElement(0, 1, m_plot->legend);
    legendRow->setColumnStretchFactor(1, 0.001);
    m_plot->legend->setVisible(true);
    m_plot->legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    m_plot->legend->setBorderPen(Qt::NoPen);
    m_plot->legend->setBrush(Qt::NoBrush);
    m_plot->legend->setIconSize(18, 10);
    m_plot->legend->setMargins({0, 4, 10, 0});
    m_plot->axisRect()->setMinimumMargins({15, 6, 15, 15});

    m_emptyText->setText(std::move(emptyText));
    m_emptyText->position->setType(QCPItemPosition::ptAxisRectRatio);
    m_emptyText->position->setCoords(0.5, 0.5);
    m_plot->xAxis->setLabel(tr("step"));
    m_plot->xAxis->setLabelPadding(0);
    m_plot->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    m_plot->axisRect()->setRangeDrag(Qt::Horizontal);
    m_plot->axisRect()->setRangeZoom(Qt::Horizontal);
    connect(m_plot->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this](const QCPRange& range) {
        if (!m_settingRange) emit zoomed(range.lower, range.upper);
    });
    connect(m_plot, &QCustomPlot::mouseDoubleClick, this, [this] { emit zoomed(0, 0); });
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) { showReadout(event->pos()); });
    applyColours();
    redraw();
}

void CurvePlot::add(const QString& curve, Look look, double step, double value) {
    auto& target = m_curves[curve];
    if (!target.graph) {
        target = {.graph = m_plot->addGraph(), .look = look};
        target.graph->setName(curve);
        m_plot->legend->itemWithPlottable(target.graph)->setMargins({0, 0, 0, 2});  // or underscores are clipped
        if (look.stroke == Stroke::Faint) target.graph->removeFromLegend();
        m_plot->legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);  // closes the gap that this leaves
        applyColours();
    }
    target.points.emplace_back(step, value);
    draw(target, step, value);
}

void CurvePlot::draw(const Curve& curve, double step, double value) {
    const bool drawable = std::isfinite(value) && (!m_logarithmic || value > 0);
    curve.graph->addData(step, drawable ? value : qQNaN());
    if (!drawable) return;
    m_lowest = m_hasValues ? std::min(m_lowest, value) : value;
    m_highest = m_hasValues ? std::max(m_highest, value) : value;
    m_hasValues = true;
}

void CurvePlot::clear() {
    m_plot->clearGraphs();
    m_curves.clear();
    m_hasValues = false;
}

void CurvePlot::setLogarithmic(bool logarithmic) {
    m_logarithmic = logarithmic;
    m_plot->yAxis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    auto logTicker = QSharedPointer<QCPAxisTickerLog>::create();
    logTicker->setLogBase(2);
    m_plot->yAxis->setTicker(logarithmic ? logTicker : QSharedPointer<QCPAxisTicker>::create());
    m_hasValues = false;
    for (const auto& [name, curve] : m_curves) {
        curve.graph->data()->clear();
        for (const auto& [step, value] : curve.points) draw(curve, step, value);
    }
    redraw();
}

void CurvePlot::zoomTo(double from, double to) {
    const QScopedValueRollback setting(m_settingRange, true);
    m_zoomed = to > from;
    if (m_zoomed) m_plot->xAxis->setRange(from, to);
    redraw();
}

void CurvePlot::redraw() {
    const QScopedValueRollback setting(m_settingRange, true);
    if (!m_zoomed) m_plot->xAxis->setRange(0, std::max(m_lastStep, 1.0) * 1.015);
    if (m_hasValues && m_logarithmic) {
        m_plot->yAxis->setRange(m_lowest / 1.1, m_highest * 1.1);
    } else if (m_hasValues) {
        const double margin =
            0.05 * (m_highest > m_lowest ? m_highest - m_lowest : std::max(std::fabs(m_highest), 1e-9));
        m_plot->yAxis->setRange(m_lowest - margin, m_highest + margin);
    }
    m_emptyText->setVisible(!m_hasValues);
    for (auto* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setVisible(m_hasValues);
        axis->grid()->setVisible(m_hasValues);
    }
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void CurvePlot::applyColours() {
    const auto text = palette().color(QPalette::Text);
    const auto muted = translucent(text, 170);
    m_plot->setBackground(palette().base());
    m_plot->legend->setTextColor(text);
    m_plot->legend->setFont(font());
    m_emptyText->setColor(muted);
    m_emptyText->setFont(font());
    for (auto* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setBasePen(translucent(text, 70));
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(muted);
        axis->setTickLabelFont(font());
        axis->setLabelColor(muted);
        axis->setLabelFont(font());
        axis->grid()->setPen(translucent(text, 22));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    m_plot->xAxis->setNumberPrecision(10);
    m_plot->yAxis->setNumberFormat("g");
    for (const auto& [name, curve] : m_curves) {
        const auto colour = curveColour(curve.look.colour, isDark(palette()));
        const auto stroke = curve.look.stroke;
        // Qt draws a pen wider than a pixel far more slowly, so only curves of few points get one.
        const bool sparse = stroke == Stroke::Marked || stroke == Stroke::Dashed;
        curve.graph->setPen(QPen(stroke == Stroke::Faint ? translucent(colour, 70) : colour, sparse ? 2 : 1,
                                 stroke == Stroke::Dashed ? Qt::DotLine : Qt::SolidLine));
        if (sparse) curve.graph->setScatterStyle({QCPScatterStyle::ssDisc, 5});
    }
}

void CurvePlot::showReadout(QPoint position) {
    const double step = m_plot->xAxis->pixelToCoord(position.x());
    QStringList lines;
    for (const auto& [name, curve] : m_curves) {
        auto nearest = std::ranges::lower_bound(curve.points, step, {}, &std::pair<double, double>::first);
        if (nearest == curve.points.end() ||
            (nearest != curve.points.begin() && step - (nearest - 1)->first < nearest->first - step))
            --nearest;
        lines.append(tr("%1: %2 at step %3")
                         .arg(name, QString::number(nearest->second, 'g', 4), QString::number(nearest->first, 'f', 0)));
    }
    if (!lines.isEmpty()) QToolTip::showText(m_plot->mapToGlobal(position), plainToolTip(lines.join('\n')), m_plot);
}

qsizetype CurvePlot::pointCount(const QString& curve) const {
    return m_curves.contains(curve) ? m_curves.at(curve).graph->dataCount() : 0;
}

std::pair<double, double> CurvePlot::valueRange() const {
    return {m_plot->yAxis->range().lower, m_plot->yAxis->range().upper};
}

void CurvePlot::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    if (event->type() != QEvent::PaletteChange && event->type() != QEvent::FontChange) return;
    applyColours();
    redraw();
}

}
