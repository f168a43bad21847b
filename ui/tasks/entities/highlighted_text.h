#pragma once

#include "core/base/strings.h"
#include "core/tasks/entities/spans.h"

#include <QList>
#include <QMetaType>
#include <QString>
#include <QTextLayout>

class QPalette;

namespace trainyard::ui {

// Gives each entity type a series colour, by its place among the sorted types, so it has the same one on every page.
class TypeColours {
public:
    explicit TypeColours(Strings types = {});

    // All unknown types share the next colour.
    int of(const std::string& type) const;

private:
    Strings m_types;
};

// A text with its entities, at positions in UTF-16 as Qt counts them.
struct HighlightedText {
    struct Span {
        qsizetype start = 0;
        qsizetype length = 0;
        QString type;
        int colour = 0;
    };

    QString text;
    QList<Span> spans;
};

// `part` of the text on one line, with an ellipsis where it is cut.
HighlightedText highlight(std::string_view text, const Entities& entities, const TypeColours& colours, TextRange part);
// `focus` with about `margin` bytes on each side. It is cut at a space if one is near, and never inside a character.
TextRange contextAround(std::string_view text, TextRange focus, std::size_t margin);

// The text with each type's name after its entity, and the formats that colour both. No HTML is involved.
struct FormattedText {
    QString text;
    QList<QTextLayout::FormatRange> formats;
};

FormattedText withTypeNames(const HighlightedText& highlighted, const QPalette& palette, const QFont& font);

}

Q_DECLARE_METATYPE(trainyard::ui::HighlightedText)
