#pragma once

#include <QStringList>

#include <vector>

namespace trainyard::ui {

// A heading and the text up to the next one.
struct ManualSection {
    QString page;    // its path in the project, such as docs/window.md
    QString anchor;  // as GitHub makes it, which is what the links use
    QString title;
    int level = 1;
    QString text;

    QString place() const { return page + '#' + anchor; }
};

// The README and the pages under docs, which are compiled into the program with their pictures.
class Manual {
public:
    Manual();

    // The pages come in the order of the README's table.
    const std::vector<ManualSection>& sections() const { return m_sections; }
    QString titleOf(const QString& page) const;
    // The sections that have all of these words, the likeliest first.
    std::vector<const ManualSection*> search(const QString& words) const;

    // Where Qt finds a file that has this path in the project.
    static QString resourceOf(const QString& path) { return ":/manual/" + path; }
    // Empty if there is no such file. One that is not Markdown comes as a block of code.
    static QString markdownOf(const QString& path);
    // What a link on `page` leads to: a path in the project, and any #anchor.
    static QString resolve(const QString& page, const QString& link);

private:
    void addSections(const QString& page);

    std::vector<ManualSection> m_sections;
};

// Gives the headings of a page their anchors. Ask in order, since a title that repeats gets a number.
class HeadingAnchors {
public:
    QString next(const QString& title);

private:
    QStringList m_taken;
};

}
