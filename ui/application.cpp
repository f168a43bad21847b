#include "ui/application.h"

#include "core/base/processes.h"
#include "core/config/example.h"
#include "ui/common/qt_folders.h"
#include "ui/common/theme.h"
#include "ui/main_window.h"

#include <QApplication>
#include <QLibraryInfo>
#include <QPointer>
#include <QStandardPaths>
#include <QTranslator>

namespace trainyard::ui {
namespace {

void installTranslation(const QString& catalogue, const QStringList& folders) {
    auto* translator = new QTranslator(qApp);
    if (std::ranges::any_of(folders,
                            [&](const QString& folder) { return translator->load(QLocale(), catalogue, "_", folder); }))
        QApplication::installTranslator(translator);
}

}

void setUpApplication() {
    QApplication::setOrganizationName("trainyard");
    QApplication::setApplicationName("trainyard");
    QApplication::setApplicationDisplayName("Trainyard");
    QApplication::setDesktopFileName("app.trainyard.Trainyard");
    QApplication::setWindowIcon(QIcon(":/trainyard.svg"));
    installStyle();
    installTranslation("qtbase", {QLibraryInfo::path(QLibraryInfo::TranslationsPath)});
    installTranslation("trainyard",
                       QStandardPaths::locateAll(QStandardPaths::GenericDataLocation, "trainyard/translations",
                                                 QStandardPaths::LocateDirectory));
}

int runWindow(const std::string& target) {
    auto program = programFile().string();  // Qt finds qt.conf from this path
    auto* programName = program.data();
    int argumentCount = 1;
    leadQtToItsFolders();
    const QApplication application(argumentCount, &programName);
    setUpApplication();
    MainWindow window;
    onStopSignal([alive = QPointer(&window)] {
        if (alive) QMetaObject::invokeMethod(alive, &MainWindow::shutDown, Qt::QueuedConnection);
    });
    window.show();
    if (isExampleName(target))
        window.openExample(target);
    else
        window.open(target);
    return QApplication::exec();
}

}
