#include "ui/help/manual.h"

#include <QDir>
#include <QRegularExpression>

#include <algorithm>

namespace trainyard::ui {
namespace {

QStringList manualPages() {
    static const QRegularExpression link(R"(\]\((docs/[\w-]+\.md))");
    QStringList pages{"README.md"};
    for (const auto& line : Manual::markdownOf("README.md").split('\n'))
        if (line.startsWith("| ["))
            for (const auto& match : link.globalMatch(line)) pages << match.captured(1);
    for (const auto& name : QDir(Manual::resourceOf("docs")).entryList({"*.md"})) pages << "docs/" + name;
    pages.removeDuplicates();
    return pages;
}

QString withoutMarkup(QString markdown) {
    static const QRegularExpression markup(R"(\]\([^)]*\)|!?\[|`|\*\*)");
    return markdown.remove(markup);
}

}

Manual::Manual() {
    for (const auto& page : manualPages()) addSections(page);
}

void Manual::addSections(const QString& page) {
    static const QRegularExpression heading("^(#{1,6}) +(.*)");
    HeadingAnchors anchors;
    bool isCode = false;
    for (const auto& line : markdownOf(page).split('\n')) {
        if (line.trimmed().startsWith("```")) isCode = !isCode;
        if (const auto match = !isCode && line.startsWith('#') ? heading.match(line) : QRegularExpressionMatch();
            match.hasMatch()) {
            const auto title = withoutMarkup(match.captured(2));
            m_sections.push_back({page, anchors.next(title), title, static_cast<int>(match.capturedLength(1)), {}});
        } else if (!m_sections.empty()) {
            m_sections.back().text += (isCode ? line : withoutMarkup(line)) + '\n';
        }
    }
}

QString Manual::titleOf(const QString& page) const {
    const auto first = std::ranges::find(m_sections, page, &ManualSection::page);
    return first == m_sections.end() ? page : first->title;
}

std::vector<const ManualSection*> Manual::search(const QString& words) const {
    constexpr qsizetype mostCounted = 5;
    constexpr qsizetype worthOfTitle = 10;
    const auto wanted = words.split(' ', Qt::SkipEmptyParts);
    std::vector<std::pair<qsizetype, const ManualSection*>> scored;
    for (const auto& section : m_sections) {
        qsizetype score = 0;
        const bool hasAll = std::ranges::all_of(wanted, [&](const QString& word) {
            const auto worth = std::min(section.text.count(word, Qt::CaseInsensitive), mostCounted) +
                               (section.title.contains(word, Qt::CaseInsensitive) ? worthOfTitle : 0);
            score += worth;
            return worth > 0;
        });
        if (hasAll && score > 0) scored.emplace_back(score, &section);
    }
    std::ranges::stable_sort(scored, std::greater(), [](const auto& each) { return each.first; });
    std::vector<const ManualSection*> found(scored.size());
    std::ranges::transform(scored, found.begin(), [](const auto& each) { return each.second; });
    return found;
}

QString Manual::markdownOf(const QString& path) {
    static const QRegularExpression comment("^<!--.*-->$", QRegularExpression::MultilineOption);
    QFile file(resourceOf(path));
    if (!file.open(QIODevice::ReadOnly)) return {};
    auto text = QString::fromUtf8(file.readAll());
    return path.endsWith(".md") ? text.remove(comment) : "# `" + path + "`\n\n````\n" + text + "````\n";
}

QString Manual::resolve(const QString& page, const QString& link) {
    if (link.startsWith('#')) return page + link;
    return QDir::cleanPath(page.left(page.lastIndexOf('/') + 1) + link);
}

QString HeadingAnchors::next(const QString& title) {
    static const QRegularExpression dropped(R"([^\w\- ])", QRegularExpression::UseUnicodePropertiesOption);
    const auto anchor = title.trimmed().toLower().remove(dropped).replace(' ', '-');
    const auto repeats = m_taken.count(anchor);
    m_taken << anchor;
    return repeats == 0 ? anchor : anchor + '-' + QString::number(repeats);
}

}
