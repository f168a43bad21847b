#pragma once

#include "core/base/strings.h"
#include "core/base/watcher.h"

#include <QDir>
#include <QStringList>

namespace trainyard::ui {

inline QString toQt(const std::string& text) { return QString::fromStdString(text); }
inline QString toQt(const std::filesystem::path& path) { return toQt(path.string()); }
inline QString toQt(const Problem& problem) { return toQt(describe(problem)); }
inline std::filesystem::path toPath(const QString& text) { return text.toStdString(); }

inline QStringList toQt(const Strings& texts) {
    QStringList list;
    for (const auto& text : texts) list << toQt(text);
    return list;
}

inline QString toQt(const Progress& progress) {
    return toQt(progress.task) + (progress.total > 0 ? QString(" %1%").arg(100 * progress.done / progress.total) : "…");
}

inline QString shownPath(const std::filesystem::path& path) {
    const auto text = toQt(path);
    return text.startsWith(QDir::homePath() + '/') ? '~' + text.mid(QDir::homePath().size()) : text;
}

// For showing beside the place that it is about.
inline QString withoutPlace(const Problem& problem) {
    return toQt(Problem{.cause = problem.cause, .remedy = problem.remedy});
}
inline QString dotted(const QStringList& facts) { return facts.join("  ·  "); }

// Tooltips take anything that looks like HTML for HTML, and only then wrap their lines.
inline QString plainToolTip(const QString& text) {
    return "<p style='white-space: pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

}
