#include "ui/application.h"

#include "core/base/platform.h"
#include "ui/main_window.h"

#include <QApplication>
#include <QPointer>

namespace trainyard::ui {

int runWindow(char* programName, const std::string& subject) {
    int argumentCount = 1;
    const QApplication application(argumentCount, &programName);
    QApplication::setOrganizationName("trainyard");
    QApplication::setApplicationName("trainyard");
    QApplication::setApplicationDisplayName("Trainyard");
    QApplication::setDesktopFileName("trainyard");
    QApplication::setWindowIcon(QIcon(":/trainyard.svg"));

    MainWindow window;
    onStopSignal([alive = QPointer(&window)] {
        if (alive) QMetaObject::invokeMethod(alive, &MainWindow::shutDown, Qt::QueuedConnection);
    });
    window.show();
    if (subject == "example" && !std::filesystem::exists(subject))
        window.openExample();
    else if (!subject.empty())
        window.open(subject);
    return QApplication::exec();
}

}
