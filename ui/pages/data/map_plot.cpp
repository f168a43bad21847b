#include "ui/pages/data/map_plot.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <cmath>
#include <map>

namespace trainyard::ui {
namespace {

bool isDarkPalette(const QPalette& palette) { return palette.color(QPalette::Window).lightness() < 128; }

// Copying a small picture is many times faster than filling a smooth circle.
QPixmap dotPicture(const QColor& colour, int diameter, double pixelRatio) {
    QPixmap dot(QSize(diameter + 2, diameter + 2) * pixelRatio);
    dot.setDevicePixelRatio(pixelRatio);
    dot.fill(Qt::transparent);
    QPainter painter(&dot);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawEllipse(QRectF(1, 1, diameter, diameter));
    return dot;
}

}

QColor labelColour(int label, const QPalette& palette) {
    constexpr int seriesColours = 9;  // the tenth is grey, which stands for no label
    if (label < seriesColours) return seriesColour(label, palette);
    constexpr double goldenTurn = 0.381966;
    const auto hue = static_cast<float>(std::fmod(label * goldenTurn, 1.0));
    const auto shade = 0.08F * static_cast<float>(label % 3);
    return QColor::fromHslF(hue, 0.7F, isDarkPalette(palette) ? 0.58F + shade : 0.48F - shade);
}

MapPlot::MapPlot() {
    setObjectName("map");
    setAccessibleName(tr("Map of the rows"));
    setAccessibleDescription(tr("Arrows pan, plus and minus zoom, Return lists the rows in view, and Home shows all."));
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

QSize MapPlot::minimumSizeHint() const { return QSize(10, 6) * fontMetrics().height(); }

void MapPlot::present(MapPicture picture) {
    m_picture = std::move(picture);
    m_marked.reset();
    redraw();
}

void MapPlot::mark(std::optional<std::size_t> point) {
    m_marked = point;
    update();
}

void MapPlot::showAll() {
    m_centre = {0.5, 0.5};
    m_zoom = 1;
    redraw();
}

void MapPlot::clearRegion() {
    m_region.reset();
    update();
}

void MapPlot::redraw() {
    m_painted = {};
    update();
}

QPointF MapPlot::pixelsPerUnit() const {
    const int margins = 2 * fontMetrics().height();
    return QPointF(std::max(1, width() - margins), std::max(1, height() - margins)) * m_zoom;
}

QPointF MapPlot::pixelAt(QPointF place) const {
    const auto scale = pixelsPerUnit();
    place -= m_centre;
    return QRectF(rect()).center() + QPointF(place.x() * scale.x(), place.y() * scale.y());
}

QPointF MapPlot::placeAt(QPointF pixel) const {
    const auto scale = pixelsPerUnit();
    pixel -= QRectF(rect()).center();
    return m_centre + QPointF(pixel.x() / scale.x(), pixel.y() / scale.y());
}

std::optional<std::size_t> MapPlot::pointNear(QPointF pixel) const {
    std::optional<std::size_t> nearest;
    double least = 0.5 * fontMetrics().height();
    for (std::size_t point = 0; point < m_picture.points.size(); ++point) {
        if (m_picture.points[point].faded) continue;
        if (const double distance = QLineF(pixel, pixelOf(point)).length(); distance < least) {
            least = distance;
            nearest = point;
        }
    }
    return nearest;
}

void MapPlot::pan(QPointF pixels) {
    const auto centre = placeAt(QRectF(rect()).center() + pixels);
    m_centre = {std::clamp(centre.x(), 0.0, 1.0), std::clamp(centre.y(), 0.0, 1.0)};
    redraw();
}

void MapPlot::zoom(double factor, QPointF about) {
    constexpr double closest = 200;
    const auto place = placeAt(about);
    m_zoom = std::clamp(m_zoom * factor, 1.0, closest);
    m_zoom > 1 ? pan(pixelAt(place) - about) : showAll();
}

void MapPlot::pickRegion(const QRectF& region) {
    m_region = region;
    update();
    std::vector<std::size_t> inside;
    for (std::size_t point = 0; point < m_picture.points.size(); ++point)
        if (region.contains(m_picture.points[point].place)) inside.push_back(point);
    emit regionPicked(inside);
}

QColor MapPlot::colourOf(int colour) const {
    if (colour < 0) return palette().color(QPalette::PlaceholderText);
    if (!m_picture.coloursAreScale) return labelColour(colour, palette());
    const auto low = seriesColour(0, palette());
    const auto high = seriesColour(1, palette());
    const float share = static_cast<float>(colour) / (MapPicture::scaleSteps - 1);
    return QColor::fromRgbF(std::lerp(low.redF(), high.redF(), share), std::lerp(low.greenF(), high.greenF(), share),
                            std::lerp(low.blueF(), high.blueF(), share));
}

void MapPlot::paintPoints(QPainter& painter) const {
    const double pixelsEach = m_zoom * m_zoom * width() * height() / static_cast<double>(m_picture.points.size() + 1);
    const int diameter = std::clamp(static_cast<int>(2 + std::sqrt(pixelsEach) / 4), 3, 9);
    const auto faded = dotPicture(translucent(colourOf(-1), 45), diameter, devicePixelRatio());
    const QPoint corner(diameter / 2 + 1, diameter / 2 + 1);
    const auto area = rect().adjusted(-diameter, -diameter, diameter, diameter);
    std::map<int, QPixmap> dots;
    for (const bool fadedTurn : {true, false}) {
        for (const auto& point : m_picture.points) {
            if (point.faded != fadedTurn) continue;
            const auto pixel = pixelAt(point.place).toPoint();
            if (!area.contains(pixel)) continue;
            auto& dot = dots[point.colour];
            if (dot.isNull()) dot = dotPicture(translucent(colourOf(point.colour), 200), diameter, devicePixelRatio());
            painter.drawPixmap(pixel - corner, point.faded ? faded : dot);
        }
    }
}

void MapPlot::paintNames(QPainter& painter) const {
    constexpr double mostCovered = 0.1;
    auto font = painter.font();
    font.setPointSizeF(font.pointSizeF() * 0.85);
    painter.setFont(font);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto metrics = painter.fontMetrics();
    double spare = mostCovered * width() * height();
    QList<QRect> taken;
    for (const auto& name : m_picture.names) {
        const auto pixel = pixelAt(name.place).toPoint();
        if (!rect().contains(pixel)) continue;
        const auto text = metrics.elidedText(name.text, Qt::ElideMiddle, metrics.height() * 14);
        QRect box(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height() + 1);
        box.moveCenter(pixel - QPoint(0, metrics.height()));  // above its points, which it would hide
        box.moveTo(std::max(2, std::min(box.left(), width() - box.width() - 2)), std::max(2, box.top()));
        const auto room = box.adjusted(-6, -6, 6, 6);
        if (std::ranges::any_of(taken, [&](const QRect& other) { return other.intersects(room); })) continue;
        if (spare -= box.width() * box.height(); spare < 0) break;
        taken << box;
        painter.setPen(translucent(colourOf(name.colour), 170));
        painter.setBrush(translucent(palette().color(QPalette::Base), 215));
        painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(box, Qt::AlignCenter, text);
    }
}

void MapPlot::paintEvent(QPaintEvent* /*event*/) {
    if (m_painted.size() != size() * devicePixelRatio()) {
        m_painted = QPixmap(size() * devicePixelRatio());
        m_painted.setDevicePixelRatio(devicePixelRatio());
        m_painted.fill(palette().color(QPalette::Base));
        QPainter painter(&m_painted);
        painter.setFont(font());
        paintPoints(painter);
        paintNames(painter);
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_painted);
    const auto accent = palette().color(QPalette::Link);
    painter.setPen(hasFocus() ? accent : translucent(palette().color(QPalette::Text), 60));
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(palette().color(QPalette::Text), 2));
    if (m_marked) painter.drawEllipse(pixelOf(*m_marked), 6, 6);
    if (!m_region) return;
    painter.setPen(accent);
    painter.setBrush(translucent(accent, 28));
    painter.drawRect(QRectF(pixelAt(m_region->topLeft()), pixelAt(m_region->bottomRight())));
}

bool MapPlot::event(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) redraw();
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const auto point = m_describe ? pointNear(help.pos()) : std::nullopt;
    QToolTip::showText(help.globalPos(), point ? plainToolTip(m_describe(*point)) : QString(), this,
                       QRect(help.pos() - QPoint(3, 3), QSize(7, 7)));
    return true;
}

void MapPlot::mousePressEvent(QMouseEvent* event) {
    m_pressedAt = event->position();
    m_dragging = false;
}

void MapPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!m_pressedAt) return;
    if (event->buttons().testAnyFlags(Qt::RightButton | Qt::MiddleButton)) {
        pan(*std::exchange(m_pressedAt, event->position()) - event->position());
        return;
    }
    m_dragging =
        m_dragging || (event->position() - *m_pressedAt).manhattanLength() >= QApplication::startDragDistance();
    if (!m_dragging) return;
    m_region = QRectF(placeAt(*m_pressedAt), placeAt(event->position())).normalized();
    update();
}

void MapPlot::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) mouseMoveEvent(event);
    if (!std::exchange(m_pressedAt, std::nullopt) || event->button() != Qt::LeftButton) return;
    if (m_dragging) {
        pickRegion(*m_region);
    } else if (const auto point = pointNear(event->position())) {
        emit pointPicked(*point);
    } else if (m_region) {
        clearRegion();
        emit regionCleared();
    }
}

void MapPlot::wheelEvent(QWheelEvent* event) {
    constexpr double perNotch = 1.3;
    constexpr double notch = 120;
    zoom(std::pow(perNotch, event->angleDelta().y() / notch), event->position());
}

void MapPlot::keyPressEvent(QKeyEvent* event) {
    constexpr double perKey = 1.5;
    const QRectF area = rect();
    switch (event->key()) {
    case Qt::Key_Left: pan({-area.width() / 8, 0}); break;
    case Qt::Key_Right: pan({area.width() / 8, 0}); break;
    case Qt::Key_Up: pan({0, -area.height() / 8}); break;
    case Qt::Key_Down: pan({0, area.height() / 8}); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoom(perKey, area.center()); break;
    case Qt::Key_Minus: zoom(1 / perKey, area.center()); break;
    case Qt::Key_Home: showAll(); break;
    case Qt::Key_Return:
    case Qt::Key_Enter: pickRegion({placeAt(area.topLeft()), placeAt(area.bottomRight())}); break;
    case Qt::Key_Escape:
        clearRegion();
        emit regionCleared();
        break;
    default: QWidget::keyPressEvent(event);
    }
}

}
