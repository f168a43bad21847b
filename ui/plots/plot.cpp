#include "ui/plots/plot.h"

#include "ui/common/theme.h"

#include <qcustomplot.h>

namespace trainyard::ui {
namespace {

class Canvas final : public QCustomPlot {
public:
    explicit Canvas(std::function<void(QPainter&)> paintOver) : m_paintOver(std::move(paintOver)) {}

protected:
    void paintEvent(QPaintEvent* event) override {
        QCustomPlot::paintEvent(event);
        QPainter painter(this);
        m_paintOver(painter);
    }

private:
    std::function<void(QPainter&)> m_paintOver;
};

QFont bold(QFont font) {
    font.setBold(true);
    return font;
}

}

Plot::Plot() : m_canvas(new Canvas([this](QPainter& painter) { paintWords(painter); })) {
    const int unit = fontMetrics().height();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_canvas);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_canvas->setMinimumSize(unit * 12, unit * 8);
    m_canvas->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_canvas->setFocusPolicy(Qt::NoFocus);
    m_canvas->setAutoAddPlottableToLegend(false);
    m_canvas->axisRect()->setMinimumMargins({unit * 7 / 2, unit * 2, unit * 3 / 2, unit});
    connect(m_canvas, &QCustomPlot::beforeReplot, this, &Plot::prepare);
}

void Plot::setTitle(const QString& title) {
    m_title = title;
    setAccessibleName(title);
}

void Plot::setEmptyText(const QString& text) {
    m_emptyText = text;
    m_canvas->update();
}

void Plot::redraw() {
    if (isVisible()) m_canvas->replot(QCustomPlot::rpQueuedReplot);
}

void Plot::prepare() {
    const auto text = palette().color(QPalette::Text);
    m_canvas->setBufferDevicePixelRatio(devicePixelRatio());  // the window may have moved to another screen
    m_canvas->setBackground(palette().base());
    m_canvas->clearPlottables();
    m_filled = fill();
    m_canvas->yAxis->setNumberFormat("g");
    for (auto* axis : {m_canvas->xAxis, m_canvas->yAxis}) {
        axis->setVisible(m_filled);
        axis->setBasePen(translucent(text, 70));
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(palette().color(QPalette::PlaceholderText));
        axis->setTickLabelFont(font());
        axis->setLabelColor(palette().color(QPalette::PlaceholderText));
        axis->setLabelFont(font());
        axis->setLabelPadding(0);
        axis->grid()->setVisible(m_filled);
        axis->grid()->setPen(translucent(text, 22));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
}

QCPGraph* Plot::addGraph(const QList<QPointF>& points, const QPen& pen) {
    QList<double> positions;
    QList<double> values;
    for (const auto& point : points) {
        positions << point.x();
        values << point.y();
    }
    auto* graph = m_canvas->addGraph();
    graph->setAdaptiveSampling(false);
    graph->setData(positions, values, true);
    graph->setPen(pen);
    return graph;
}

void Plot::fitValues(double lowest, double highest, bool logarithmic) {
    auto* axis = m_canvas->yAxis;
    axis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    const auto logTicker = QSharedPointer<QCPAxisTickerLog>::create();
    logTicker->setLogBase(highest < 50 * lowest ? 2 : 10);
    axis->setTicker(logarithmic ? logTicker : QSharedPointer<QCPAxisTicker>::create());
    axis->ticker()->setTickCount(std::clamp(height() / (fontMetrics().height() * 4), 3, 8));
    const double margin = 0.06 * (highest > lowest ? highest - lowest : std::max(std::fabs(highest), 1e-9));
    const double factor = logarithmic ? std::max(1.02, std::pow(highest / lowest, 0.06)) : 1;
    axis->setRange(logarithmic ? QCPRange(lowest / factor, highest * factor)
                               : QCPRange(lowest - margin, highest + margin));
}

std::pair<double, double> Plot::valueRange() const {
    return {m_canvas->yAxis->range().lower, m_canvas->yAxis->range().upper};
}

QRect Plot::captionArea() const {
    const int unit = fontMetrics().height();
    const int left = QFontMetrics(bold(font())).horizontalAdvance(m_title) + unit * 3 / 2;
    return {left, 0, width() - left - unit * 2 / 3, unit * 2};
}

void Plot::paintWords(QPainter& painter) const {
    const int unit = fontMetrics().height();
    painter.setPen(palette().color(QPalette::Text));
    painter.setFont(bold(font()));
    painter.drawText(QRect(unit * 2 / 3, 0, width(), unit * 2), Qt::AlignVCenter | Qt::TextSingleLine, m_title);
    painter.setFont(font());
    painter.setPen(palette().color(QPalette::PlaceholderText));
    if (m_filled)
        paintOver(painter);
    else
        painter.drawText(rect().adjusted(unit, unit, -unit, 0), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
    if (!hasFocus()) return;
    painter.setPen(palette().color(QPalette::Highlight));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5));
}

void Plot::paintTo(QCPPainter& painter) {
    prepare();
    m_canvas->toPainter(&painter, width(), height());
    paintWords(painter);
}

void Plot::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) redraw();
}

void Plot::showEvent(QShowEvent* /*event*/) { redraw(); }

}
