#include "ui/services/recent_work.h"

#include "core/base/platform.h"
#include "ui/common/text.h"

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

std::filesystem::path usualWorkspace() {
    return toPath(QSettings().value("workspace", toQt(homeFolder() / "Trainyard" / "runs")).toString());
}

void setUsualWorkspace(const std::filesystem::path& folder) { QSettings().setValue("workspace", toQt(folder)); }

}
