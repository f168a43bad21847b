#include "ui/plots/legend.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace trainyard::ui {

Legend::Legend() { setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred); }

void Legend::describe(const std::vector<Chart>& charts) {
    QList<Entry> entries;
    const auto add = [&](const Entry& entry) {
        if (!entries.contains(entry)) entries << entry;
    };
    for (const auto& chart : charts)
        for (const auto& trace : chart.traces)
            if (!chart.ofOneRun) add({toQt(trace.label), Mark::Swatch, trace.colour});
    for (const auto& chart : charts)
        for (const auto& trace : chart.traces)
            add(trace.kind == Trace::Kind::Validation
                    ? Entry{tr("validation"), Mark::DottedLine, chart.ofOneRun ? 1 : -1}
                    : Entry{tr("training"), Mark::Line, chart.ofOneRun ? 0 : -1});
    for (const auto& chart : charts)
        for (const auto& marker : chart.markers)
            add(marker.best ? Entry{tr("best checkpoint"), Mark::FilledDiamond}
                            : Entry{tr("checkpoint"), Mark::Diamond});
    if (std::exchange(m_entries, entries) == entries) return;
    updateGeometry();
    update();
}

QList<QRect> Legend::places(int width) const {
    const int unit = fontMetrics().height();
    QList<QRect> places;
    QPoint next;
    for (const auto& entry : m_entries) {
        const QSize size(std::min(fontMetrics().horizontalAdvance(entry.text), unit * 24) + unit * 5 / 2, unit * 5 / 4);
        if (next.x() > 0 && next.x() + size.width() > width) next = {0, next.y() + size.height()};
        places << QRect(next, size);
        next.rx() += size.width();
    }
    return places;
}

int Legend::heightForWidth(int width) const {
    return m_entries.isEmpty() ? fontMetrics().height() * 5 / 4 : places(width).back().bottom() + 1;
}

void Legend::paintTo(QPainter& painter) const {
    const int unit = fontMetrics().height();
    const auto rects = places(width());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(font());
    for (qsizetype i = 0; i < m_entries.size(); ++i) {
        const auto& [text, mark, index] = m_entries.at(i);
        const auto colour = index < 0 ? palette().color(QPalette::PlaceholderText) : seriesColour(index, palette());
        const QPointF centre(rects.at(i).left() + unit * 0.6, QRectF(rects.at(i)).center().y());
        const QPointF reach(unit * 0.5, 0);
        painter.setPen(QPen(colour, mark == Mark::DottedLine ? 2 : 1.4));
        painter.setBrush(mark == Mark::Diamond ? QBrush() : colour);
        if (mark == Mark::Swatch) painter.drawRoundedRect(QRectF(-5, -4, 10, 8).translated(centre), 2, 2);
        if (mark == Mark::Line || mark == Mark::DottedLine) painter.drawLine(centre - reach, centre + reach);
        if (mark == Mark::DottedLine) painter.drawEllipse(centre, 2.5, 2.5);
        if (mark == Mark::Diamond || mark == Mark::FilledDiamond)
            painter.drawPolygon(QPolygonF({{-5, 0}, {0, -5}, {5, 0}, {0, 5}}).translated(centre));
        const auto area = rects.at(i).adjusted(unit * 3 / 2, 0, 0, 0);
        painter.setPen(palette().color(QPalette::WindowText));
        painter.drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                         fontMetrics().elidedText(text, Qt::ElideMiddle, area.width()));
    }
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintTo(painter);
}

}
