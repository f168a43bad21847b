#include "ui/common/theme.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleHints>
#include <QStyleOption>

#include <array>

namespace trainyard::ui {
namespace {

struct ThemeColours {
    QRgb window, base, stripe, button, text, muted, accent, selection, error;
};

QPalette paletteOf(const ThemeColours& colours) {
    QPalette palette(QColor(colours.button), QColor(colours.window));
    palette.setColor(QPalette::Base, colours.base);
    palette.setColor(QPalette::AlternateBase, colours.stripe);
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    palette.setColor(QPalette::Highlight, colours.selection);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, colours.accent);
    palette.setColor(QPalette::BrightText, colours.error);
    palette.setColor(QPalette::ToolTipBase, colours.base);
    for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, translucent(colours.text, 100));
    }
    palette.setColor(QPalette::Disabled, QPalette::Base, colours.window);
    return palette;
}

QPalette darkPalette() {
    return paletteOf({0x2a2d32, 0x1d1f23, 0x23262a, 0x383c43, 0xe6e8eb, 0x9ba2ad, 0x6ea8ff, 0x2f65bd, 0xff8a80});
}

// Fusion is the one style that follows any palette.
class Style final : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override {
        if (metric == PM_FocusFrameHMargin) return 5;  // the padding of table cells
        return metric == PM_HeaderMargin ? 4 : QProxyStyle::pixelMetric(metric, option, widget);
    }
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* data) const override {
        // Scrolling a form must not change the choices that pass under the mouse.
        const bool off = hint == SH_ComboBox_AllowWheelScrolling || hint == SH_ComboBox_Popup ||
                         hint == SH_DialogButtonBox_ButtonsHaveIcons;
        return off ? 0 : QProxyStyle::styleHint(hint, option, widget, data);
    }
    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element != PE_IndicatorCheckBox) return;
        painter->save();  // Fusion's outline is lost on a dark window
        painter->setPen(translucent(option->palette.color(QPalette::Text), 70));
        painter->setBrush(Qt::NoBrush);
        painter->drawRect(QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5));
        painter->restore();
    }
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        if (element == CE_ToolBar)
            painter->fillRect(option->rect, translucent(option->palette.color(QPalette::Text), 12));
        else
            QProxyStyle::drawControl(element, option, painter, widget);
    }
};

class TintedIcon final : public QIconEngine {
public:
    explicit TintedIcon(QIcon shape) : m_shape(std::move(shape)) {}

    QIconEngine* clone() const override { return new TintedIcon(m_shape); }
    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        auto picture = m_shape.pixmap(size, 1.0);
        if (picture.isNull()) return picture;
        QPainter painter(&picture);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(picture.rect(),
                         QApplication::palette().color(mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active,
                                                       state == QIcon::On ? QPalette::Link : QPalette::ButtonText));
        return picture;
    }

private:
    QIcon m_shape;
};

}

QPalette lightPalette() {
    return paletteOf({0xf1f2f4, 0xffffff, 0xf7f8fa, 0xf4f5f7, 0x1c2026, 0x626a76, 0x2563c9, 0x2f6fd6, 0xb3261e});
}

void installStyle() {
    QApplication::setStyle(new Style);
    applyTheme(savedTheme());
    QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp,
                     [] { applyTheme(savedTheme()); });
}

Theme savedTheme() { return static_cast<Theme>(std::clamp(QSettings().value("theme").toInt(), 0, 2)); }

void applyTheme(Theme theme) {
    if (theme != savedTheme()) QSettings().setValue("theme", static_cast<int>(theme));
    const bool systemIsDark = QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    const bool dark = theme == Theme::System ? systemIsDark : theme == Theme::Dark;
    QApplication::setPalette(dark ? darkPalette() : lightPalette());
}

QColor seriesColour(int index, const QPalette& palette) {
    constexpr std::array<QRgb, 10> onLight{0x2563c9, 0xd9620b, 0x14866d, 0x8e44ad, 0xc22f3d,
                                           0x1394b8, 0x8a7a00, 0xd1459c, 0x7a5238, 0x5d6675};
    constexpr std::array<QRgb, 10> onDark{0x6ea8ff, 0xffa552, 0x4cd1ae, 0xcf94ea, 0xff7b84,
                                          0x5fd4f4, 0xd9cb4c, 0xff9bd6, 0xc9a184, 0xaab3c2};
    return (palette.color(QPalette::Window).lightness() < 128 ? onDark : onLight).at(index % onLight.size());
}

QColor translucent(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

QIcon themedIcon(const QString& name) { return QIcon(new TintedIcon(QIcon(":/icons/" + name + ".svg"))); }

}
