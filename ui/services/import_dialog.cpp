#include "ui/services/import_dialog.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/import_view.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QPushButton>
#include <QScreen>

namespace trainyard::ui {

std::optional<ImportedFile> askHowToRead(QWidget* parent, const FileRequest& request) {
    QDialog dialog(parent);
    dialog.setObjectName("importDialog");
    dialog.setWindowTitle(QObject::tr("Format and Columns"));
    auto* view = new ImportView;
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    auto* accept = buttons->addButton(QString(), QDialogButtonBox::AcceptRole);
    accept->setObjectName("importAccept");
    buttons->button(QDialogButtonBox::Cancel)->setAutoDefault(false);
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(shrinkable(makeLabel(toQt(request.file.filename()), Tone::PageTitle)));
    layout->addWidget(view, 1);
    layout->addWidget(buttons);
    accept->setDefault(true);

    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QObject::connect(view, &ImportView::changed, accept, [view, accept] {
        accept->setText(view->lacksLabels() ? QObject::tr("&Label These Rows") : QObject::tr("&Continue"));
        accept->setEnabled(view->imported().has_value());
    });
    const int unit = dialog.fontMetrics().height();
    dialog.resize(QSize(unit * 80, unit * 46).boundedTo(dialog.screen()->availableSize() * 0.9));
    view->open(request);
    if (dialog.exec() != QDialog::Accepted) return std::nullopt;
    view->remember();
    return view->imported();
}

}
