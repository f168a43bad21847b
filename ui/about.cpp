#include "ui/about.h"

#include "core/backend/device.h"
#include "core/base/processes.h"
#include "core/base/version.h"
#include "ui/common/text.h"

#include <QDesktopServices>
#include <QMessageBox>
#include <QPushButton>
#include <QUrl>

namespace trainyard::ui {

void showAbout(QWidget* parent) {
    QMessageBox box(parent);
    box.setWindowTitle(QObject::tr("About Trainyard"));
    box.setIconPixmap(QIcon(":/trainyard.svg").pixmap(box.fontMetrics().height() * 4));
    box.setTextFormat(Qt::PlainText);
    box.setText(QObject::tr("Trainyard %1\n\nFine-tunes text models on your own data.\nFree software under the GNU "
                            "General Public License, version 3 or later.\n\nIt uses Qt %2 and LibTorch %3.")
                    .arg(version(), qVersion(), toQt(torchVersion())));
    const auto documents = (programFile().parent_path() / "../../../share/doc/trainyard").lexically_normal();
    const auto* licences =
        std::filesystem::exists(documents) ? box.addButton(QObject::tr("&Licences"), QMessageBox::HelpRole) : nullptr;
    box.addButton(QMessageBox::Close);
    box.exec();
    if (licences && box.clickedButton() == licences) QDesktopServices::openUrl(toFileUrl(documents));
}

}
