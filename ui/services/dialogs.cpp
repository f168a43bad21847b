#include "ui/services/dialogs.h"

#include "core/tasks/choice.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/services/train_controller.h"

#include <QInputDialog>

namespace trainyard::ui {

std::filesystem::path askForData(QWidget* parent, const QString& title) {
    QStringList patterns;
    for (const auto& extensions : {tableExtensions(), taskFileExtensions()})
        for (const auto& extension : extensions) patterns << '*' + toQt(extension);
    patterns << "*.gz";
    patterns.removeDuplicates();
    return askForPath(
        parent,
        {.title = title, .filters = {QObject::tr("Data (%1)").arg(patterns.join(' ')), QObject::tr("All files (*)")}});
}

void askAndResume(QWidget* parent, TrainController& trainer, const RunSummary& run, const std::string& from) {
    ResumedRun request{.folder = run.folder, .from = from};
    if (run.info.status == RunStatus::Finished && from.empty()) {
        bool accepted = false;
        request.moreEpochs =
            QInputDialog::getInt(parent, QObject::tr("Train Further"),
                                 QObject::tr("This run is finished. Epochs to add:"), 1, 1, 1'000'000, 1, &accepted);
        if (!accepted) return;
    }
    trainer.resume(request);
}

}
