#include "ui/config/yaml_highlighter.h"

#include "ui/common/theme.h"

#include <QApplication>
#include <QRegularExpression>

namespace trainyard::ui {

void YamlHighlighter::setFaultyLine(qint64 line) {
    if (std::exchange(m_faultyLine, line) != line) rehighlight();
}

void YamlHighlighter::highlightBlock(const QString& text) {
    static const QRegularExpression tokens(
        R"((?<![^\s\[{,])(?:(#.*)|([\w.]+(?=:(?:\s|$)))|("(?:\\.|[^"\\])*"|'[^']*')|((?:[-+]?\.?\d[\d.]*(?:e[-+]?\d+)?|true|false|null)(?![^\s\]},]))))");
    const auto palette = QApplication::palette();
    const QList<QColor> colours{palette.color(QPalette::PlaceholderText), seriesColour(0, palette),
                                seriesColour(2, palette), seriesColour(1, palette)};
    QTextCharFormat format;
    if (currentBlock().blockNumber() + 1 == m_faultyLine) {
        format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        format.setUnderlineColor(palette.color(QPalette::BrightText));
        setFormat(0, static_cast<int>(text.size()), format);
    }
    for (const auto& match : tokens.globalMatch(text)) {
        format.setForeground(colours.at(match.lastCapturedIndex() - 1));
        setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()), format);
    }
}

}
