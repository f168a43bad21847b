#include "ui/pages/shared/cross_validation_dialog.h"

#include "core/sweep/cross_validation.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/workspace_editor.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QSpinBox>

namespace trainyard::ui {

bool askAndCrossValidate(QWidget* parent, const Config& config, WorkspaceEditor& editor) {
    QDialog dialog(parent);
    dialog.setObjectName("crossValidationDialog");
    dialog.setWindowTitle(QObject::tr("Cross-Validate"));
    auto explanation =
        QObject::tr("The training rows are dealt into equal folds. A run is trained for each, on the "
                    "other folds, and scored on that one. You get the mean and the spread of the scores.");
    for (const auto& notice : foldNoticesFor(config)) explanation += "\n\n" + toQt(notice) + '.';
    auto* folds = new QSpinBox;
    folds->setObjectName("foldCount");
    folds->setRange(2, static_cast<int>(largestSweep));
    folds->setValue(usualFoldCount);
    folds->selectAll();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(QObject::tr("&Train the Folds"), QDialogButtonBox::AcceptRole);
    auto* layout = new QFormLayout(&dialog);
    layout->addRow(wrapping(makeLabel(explanation)));
    layout->addRow(QObject::tr("&Folds"), folds);
    layout->addRow(buttons);
    dialog.setMinimumWidth(dialog.fontMetrics().height() * 26);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted) return false;
    editor.changeQueue([config, count = folds->value()](RunQueue& queue) { addCrossValidation(queue, config, count); },
                       true);
    return true;
}

}
