#pragma once

#include "core/base/error.h"

#include <QString>

namespace trainyard::ui {

inline QString toQt(const std::string& text) { return QString::fromStdString(text); }
inline QString toQt(const std::filesystem::path& path) { return toQt(path.string()); }
inline QString toQt(const Problem& problem) { return toQt(describe(problem)); }
inline std::filesystem::path toPath(const QString& text) { return text.toStdString(); }

// Tooltips take anything that looks like HTML for HTML, and only then wrap their lines.
inline QString plainToolTip(const QString& text) {
    return "<p style='white-space: pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

}
