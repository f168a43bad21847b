#pragma once

#include <QIcon>
#include <QPalette>

namespace trainyard::ui {

enum class Theme { System, Light, Dark };

// Also applies the saved theme.
void installStyle();
Theme savedTheme();
// Also saves the choice. In these palettes, BrightText is the colour of errors.
void applyTheme(Theme theme);
QPalette lightPalette();

QColor seriesColour(int index, const QPalette& palette);
QColor translucent(QColor colour, int alpha);
// One of resources/icons, in the colour of the text.
QIcon themedIcon(const QString& name);

}
