#include "ui/desk.h"

#include "core/base/files.h"
#include "core/predict/predictor.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QFileDialog>
#include <QInputDialog>

namespace trainyard::ui {

namespace fs = std::filesystem;

Desk::Desk() {
    for (const auto* jobs : {&m_chores, &m_exports}) connect(jobs, &Background::failed, this, &Desk::failed);
    connect(&m_exports, &Background::progressed, this,
            [this](const Progress& progress) { emit noticed(toQt(progress)); });
    connect(&m_trainer, &TrainController::failed, this, &Desk::failed);
    connect(&m_trainer, &TrainController::warned, this, &Desk::warned);
    connect(&m_trainer, &TrainController::changed, &m_workspace, &WorkspaceWatcher::refresh);
    connect(&m_workspace, &WorkspaceWatcher::warned, this, &Desk::warned);
}

int Desk::colourOf(const fs::path& run) {
    return m_colours.try_emplace(run, static_cast<int>(m_colours.size())).first->second;
}

void Desk::resume(QWidget* parent, const RunSummary& run, const std::string& from) {
    ResumedRun request{.folder = run.folder, .from = from};
    if (run.info.status == RunStatus::Finished && from.empty()) {
        bool accepted = false;
        request.moreEpochs = QInputDialog::getInt(
            parent, tr("Train Further"), tr("This run is finished. Epochs to add:"), 1, 1, 1'000'000, 1, &accepted);
        if (!accepted) return;
    }
    m_trainer.resume(request);
}

void Desk::exportModel(QWidget* parent, const fs::path& source, const Strings& assignments) {
    const auto target = askWhereToWrite(parent, tr("Export the Model to a New Folder"), "model", {});
    if (target.empty()) return;
    write(target, [&] {
        return [=](const Watcher&) {
            Predictor(source, assignments).exportTo(target);
            return Strings();
        };
    });
}

void Desk::changeQueue(const std::function<void(RunQueue&)>& change, bool thenWork) {
    m_chores.run(
        [change, folder = m_workspace.folder()](const Watcher&) {
            RunQueue queue(folder);
            change(queue);
            return std::pair(folder, queue.isBeingWorkedOn());
        },
        [this, thenWork](const std::pair<fs::path, bool>& answer) {
            const auto& [folder, beingWorkedOn] = answer;
            m_workspace.refresh();
            if (thenWork && (!beingWorkedOn || m_trainer.worksOnQueue())) m_trainer.workThrough(folder);
        });
}

fs::path Desk::askWhereToWrite(QWidget* parent, const QString& title, const std::string& suggestion,
                               const QStringList& filters) {
    QFileDialog dialog(parent, title, toQt(m_lastFolder.empty() ? m_workspace.folder().parent_path() : m_lastFolder));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.selectFile(toQt(suggestion));
    if (!filters.isEmpty()) {
        const auto takeSuffix = [&](const QString& filter) {
            dialog.setDefaultSuffix(filter.section("*.", -1).chopped(1));
        };
        dialog.setNameFilters(filters);
        takeSuffix(filters.front());
        connect(&dialog, &QFileDialog::filterSelected, &dialog, takeSuffix);
    }
    if (dialog.exec() != QDialog::Accepted) return {};
    auto file = toPath(dialog.selectedFiles().front());
    m_lastFolder = file.parent_path();
    return file;
}

fs::path Desk::askForData(QWidget* parent, const QString& title) {
    return toPath(QFileDialog::getOpenFileName(
        parent, title, {}, tr("Data (*.csv *.tsv *.txt *.jsonl *.ndjson *.parquet *.gz);;All files (*)")));
}

void Desk::writeBytes(const fs::path& file, const std::function<std::string()>& make) {
    write(file, [&] {
        return [file, bytes = make()](const Watcher&) {
            replaceFile(file, bytes);
            return Strings();
        };
    });
}

void Desk::write(const fs::path& target, const std::function<Job()>& prepare) {
    try {
        m_exports.run(prepare(), [this, target](const Strings& warnings) {
            emit noticed((QStringList{tr("Wrote %1").arg(shownPath(target))} + toQt(warnings).mid(0, 3)).join('\n'));
        });
        emit noticed(tr("Writing %1…").arg(shownPath(target)));
    } catch (const std::exception& error) {
        emit failed(problemOf(error));
    }
}

}
