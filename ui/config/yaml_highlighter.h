#pragma once

#include <QSyntaxHighlighter>

namespace trainyard::ui {

// Colours keys, numbers, quoted text and comments, and underlines the line with an error.
class YamlHighlighter : public QSyntaxHighlighter {
    Q_OBJECT

public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

    // From 1, or 0 for none.
    void setFaultyLine(qint64 line);

protected:
    void highlightBlock(const QString& text) override;

private:
    qint64 m_faultyLine = 0;
};

}
