#pragma once

#include <QPixmap>
#include <QWidget>

#include <functional>
#include <optional>
#include <vector>

namespace trainyard::ui {

// What a map draws. Places lie between 0 and 1 on both axes.
struct MapPicture {
    struct Point {
        QPointF place;
        int colour = 0;      // a label's number, or a step of the scale; -1 for grey
        bool faded = false;  // it does not pass the table's filters
    };
    struct Name {
        QString text;
        QPointF place;
        int colour = 0;
    };

    static constexpr int scaleSteps = 16;

    std::vector<Point> points;
    std::vector<Name> names;  // the most important first, since those that would overlap are left out
    bool coloursAreScale = false;
};

// The series' colours for the first labels, and hues that lie far apart for any number more.
QColor labelColour(int label, const QPalette& palette);

// Points with no axes, since only their nearness has a meaning. It paints them itself: QCustomPlot takes a graph for
// each colour and too long for a frame.
class MapPlot : public QWidget {
    Q_OBJECT

public:
    MapPlot();

    // Keeps the zoom and the region.
    void present(MapPicture picture);
    // Draws a ring around it.
    void mark(std::optional<std::size_t> point);
    // Says what a point is, in plain text.
    void setDescriber(std::function<QString(std::size_t)> describe) { m_describe = std::move(describe); }
    void showAll();
    void clearRegion();

    const MapPicture& picture() const { return m_picture; }
    QPointF pixelOf(std::size_t point) const { return pixelAt(m_picture.points.at(point).place); }
    QSize minimumSizeHint() const override;

signals:
    void pointPicked(std::size_t point);
    void regionPicked(const std::vector<std::size_t>& points);
    void regionCleared();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QPointF pixelsPerUnit() const;
    QPointF pixelAt(QPointF place) const;
    QPointF placeAt(QPointF pixel) const;
    std::optional<std::size_t> pointNear(QPointF pixel) const;
    void pan(QPointF pixels);
    void zoom(double factor, QPointF about);
    void pickRegion(const QRectF& region);
    void redraw();

    QColor colourOf(int colour) const;
    void paintPoints(QPainter& painter) const;
    void paintNames(QPainter& painter) const;

    MapPicture m_picture;
    std::optional<std::size_t> m_marked;
    std::function<QString(std::size_t)> m_describe;
    QPixmap m_painted;  // the points and names, so that dragging a region costs little. Null if outdated
    QPointF m_centre{0.5, 0.5};
    double m_zoom = 1;
    std::optional<QRectF> m_region;  // in places, so that it survives a resize
    std::optional<QPointF> m_pressedAt;
    bool m_dragging = false;
};

}
