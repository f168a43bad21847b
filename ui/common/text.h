#pragma once

#include "core/base/path_text.h"
#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/base/watcher.h"
#include "ui/common/message_words.h"

#include <QDir>
#include <QStringList>
#include <QUrl>

namespace trainyard::ui {

inline QString toQt(const std::string& text) { return QString::fromStdString(pathToText(text)); }
inline QString toQt(const std::filesystem::path& path) { return toQt(path.string()); }
// It names settings as the form does.
inline QString toQt(const Problem& problem) { return toQt(describe(inFormWords(problem))); }
inline std::filesystem::path toPath(const QString& text) { return pathFromText(text.toStdString()); }
// QUrl's own fromLocalFile and toLocalFile would lose a name's bytes that are not UTF-8.
inline QUrl toFileUrl(const std::filesystem::path& path) {
    return QUrl::fromEncoded("file://" + QByteArray::fromStdString(path.string()).toPercentEncoding("/"));
}
inline std::filesystem::path fromFileUrl(const QUrl& url) {
    return url.isLocalFile() ? QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString()
                             : "";
}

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
    const auto home = toQt(homeFolder() / "");
    return home.size() > 1 && text.startsWith(home) ? "~/" + text.mid(home.size()) : text;
}

// The cause and remedy alone, to show beside the field or line at fault.
inline QString withoutPlace(const Problem& problem) {
    return toQt(Problem{.cause = problem.cause, .remedy = problem.remedy});
}
// The same beside YAML, where settings go by their keys.
inline QString withKeys(const Problem& problem) {
    return toQt(describe({.cause = problem.cause, .remedy = problem.remedy}));
}
inline QString dotted(const QStringList& facts) { return facts.join("  ·  "); }

// Escapes the text, since a tooltip interprets HTML. The paragraph makes long lines wrap.
inline QString plainToolTip(const QString& text) {
    return "<p style='white-space: pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

}
