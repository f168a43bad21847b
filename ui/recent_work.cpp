#include "ui/recent_work.h"

#include <QSettings>

namespace trainyard::ui {

QStringList recentWork() { return QSettings().value("recent").toStringList(); }

void rememberWork(const QString& path) {
    constexpr qsizetype mostRemembered = 12;
    auto paths = recentWork();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue("recent", paths.mid(0, mostRemembered));
}

}
