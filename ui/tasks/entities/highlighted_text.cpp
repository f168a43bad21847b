#include "ui/tasks/entities/highlighted_text.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QPalette>

#include <algorithm>

namespace trainyard::ui {
namespace {

QColor blend(const QColor& from, const QColor& to, float share) {
    const auto mix = [share](float first, float second) { return first + share * (second - first); };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

}

TypeColours::TypeColours(Strings types) : m_types(std::move(types)) { std::ranges::sort(m_types); }

int TypeColours::of(const std::string& type) const {
    return static_cast<int>(std::ranges::find(m_types, type) - m_types.begin());
}

HighlightedText highlight(std::string_view text, const Entities& entities, const TypeColours& colours, TextRange part) {
    HighlightedText result;
    if (part.begin > 0) result.text += u'…';
    auto done = part.begin;
    // Converting piece by piece turns offsets in bytes into offsets in UTF-16.
    const auto appendUpTo = [&](std::size_t end) {
        end = std::clamp(end, done, part.end);
        result.text += QString::fromUtf8(text.substr(done, end - done));
        done = end;
    };
    for (const auto& entity : entities) {
        if (!entity.range.overlaps(part)) continue;
        appendUpTo(entity.range.begin);
        const auto start = result.text.size();
        appendUpTo(entity.range.end);
        result.spans.append({.start = start,
                             .length = result.text.size() - start,
                             .type = toQt(entity.type),
                             .colour = colours.of(entity.type)});
    }
    appendUpTo(part.end);
    if (part.end < text.size()) result.text += u'…';
    std::ranges::replace_if(result.text, [](QChar each) { return each.isSpace(); }, u' ');
    return result;
}

TextRange contextAround(std::string_view text, TextRange focus, std::size_t margin) {
    constexpr std::size_t longestWord = 20;
    TextRange part{.begin = focus.begin - std::min(focus.begin, margin),
                   .end = std::min(text.size(), focus.end + margin)};
    const auto before = text.rfind(' ', part.begin);
    if (const auto start = before == std::string_view::npos ? 0 : before + 1;
        start <= focus.begin && part.begin <= start + longestWord)
        part.begin = start;
    if (const auto end = std::min(text.find(' ', part.end), text.size()); end <= part.end + longestWord) part.end = end;

    const auto isInsideCharacter = [&](std::size_t at) { return at < text.size() && continuesCharacter(text[at]); };
    while (part.begin > 0 && isInsideCharacter(part.begin)) --part.begin;
    while (isInsideCharacter(part.end)) ++part.end;
    return part;
}

FormattedText withTypeNames(const HighlightedText& highlighted, const QPalette& palette, const QFont& font) {
    constexpr qsizetype longestName = 30;
    const auto base = palette.color(QPalette::Active, QPalette::Base);
    FormattedText result;
    const auto append = [&](const QString& piece, const QTextCharFormat& format) {
        result.formats.append({static_cast<int>(result.text.size()), static_cast<int>(piece.size()), format});
        result.text += piece;
    };
    qsizetype done = 0;
    for (const auto& span : highlighted.spans) {
        // Both backgrounds are opaque, so they stay readable in a selected row.
        const auto colour = seriesColour(span.colour, palette);
        QTextCharFormat entity;
        entity.setBackground(blend(base, colour, 0.22F));
        entity.setForeground(palette.color(QPalette::Active, QPalette::Text));
        QTextCharFormat name;
        name.setBackground(blend(base, colour, 0.22F));
        name.setForeground(blend(colour, palette.color(QPalette::Active, QPalette::Text), 0.35F));
        name.setFontWeight(QFont::Bold);
        if (font.pointSizeF() > 0) name.setFontPointSize(0.78 * font.pointSizeF());

        const QChar space = QChar::Nbsp;  // keeps the name on the line of its entity
        result.text += highlighted.text.mid(done, span.start - done);
        append(highlighted.text.mid(span.start, span.length), entity);
        append(space + span.type.left(longestName).simplified().replace(' ', space) + space, name);
        done = span.start + span.length;
    }
    result.text += highlighted.text.mid(done);
    return result;
}

}
