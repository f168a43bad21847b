#include "ui/services/exporter.h"

#include "core/base/files.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/services/export_dialog.h"
#include "ui/services/notifier.h"
#include "ui/services/workspace_watcher.h"

namespace trainyard::ui {

namespace fs = std::filesystem;

QStringList tableFileFilters(const std::string& first) {
    QStringList filters{Exporter::tr("CSV (*.csv)"),   Exporter::tr("Excel (*.xlsx)"),
                        Exporter::tr("TSV (*.tsv)"),   Exporter::tr("JSON Lines (*.jsonl)"),
                        Exporter::tr("JSON (*.json)"), Exporter::tr("Parquet (*.parquet)")};
    std::ranges::stable_partition(filters,
                                  [&](const QString& filter) { return filter.endsWith('*' + toQt(first) + ')'); });
    return filters;
}

Exporter::Exporter(const WorkspaceWatcher& workspace, Notifier& notifier)
    : m_workspace(workspace), m_notifier(notifier) {
    for (auto* background : {&m_lookups, &m_background})
        connect(background, &Background::failed, &notifier, &Notifier::failed);
    connect(&m_background, &Background::progressed, this,
            [this](const Progress& progress) { emit m_notifier.noticed(toQt(progress)); });
}

fs::path Exporter::askWhereToWrite(QWidget* parent, const QString& title, const std::string& suggestion,
                                   const QStringList& filters, bool mayReplace) {
    auto file = askForPath(parent, {.kind = PathQuestion::Kind::NewFile,
                                    .title = title,
                                    .folder = m_lastFolder.empty() ? m_workspace.folder().parent_path() : m_lastFolder,
                                    .filters = filters,
                                    .name = suggestion,
                                    .confirmsReplacing = mayReplace});
    if (!file.empty()) m_lastFolder = file.parent_path();
    return file;
}

void Exporter::write(const fs::path& target, const std::function<Job()>& prepare) {
    try {
        m_background.run(prepare(), [this, target](const Strings& warnings) {
            emit m_notifier.noticed(
                (QStringList{tr("Wrote %1").arg(shownPath(target))} + toQt(warnings).mid(0, 3)).join('\n'));
        });
        emit m_notifier.noticed(tr("Writing %1…").arg(shownPath(target)));
    } catch (const std::exception& error) {
        emit m_notifier.failed(problemOf(error));
    }
}

void Exporter::writeBytes(const fs::path& file, const std::function<std::string()>& make) {
    write(file, [&] {
        return [file, bytes = make()](const Watcher&) {
            replaceFile(file, bytes);
            return Strings();
        };
    });
}

void Exporter::exportModel(QWidget* parent, const fs::path& source, const ExportChanges& changes) {
    m_lookups.cancel();
    m_lookups.run([source](const Watcher& watcher) { return exportOfferFor(source, watcher); },
                  [this, parent = QPointer(parent), changes](const ExportOffer& offer) {
                      if (parent) exportOffered(parent, offer, changes);
                  });
}

void Exporter::exportOffered(QWidget* parent, const ExportOffer& offer, const ExportChanges& changes) {
    ExportDialog dialog(parent, offer);
    if (dialog.exec() != QDialog::Accepted) return;
    const ExportRequest request{.folder = offer.folder,
                                .changes = changes,
                                .form = dialog.form(),
                                .target = askWhereToExport(parent, offer.name, dialog.form())};
    if (request.target.empty()) return;
    m_exports.removeAll(nullptr);
    m_exports.emplace_back(new ExportProgress(parent->window(), request))->show();
}

fs::path Exporter::askWhereToExport(QWidget* parent, const std::string& name, const ExportForm& form) {
    if (form.kind == ExportForm::Kind::Gguf)
        return askWhereToWrite(parent, tr("Export the Model to a New File"), name + '-' + form.precision + ".gguf",
                               {tr("GGUF (*.gguf)")}, false);
    std::string folder = form.kind == ExportForm::Kind::Adapter ? "adapter" : "model";
    if (form.kind == ExportForm::Kind::Onnx) folder += form.precision == "int8" ? "-onnx-int8" : "-onnx";
    return askWhereToWrite(parent, tr("Export the Model to a New Folder"), folder, {}, false);
}

bool Exporter::isWriting() const {
    return m_background.busy() || m_otherWriters.use_count() > 1 ||
           std::ranges::any_of(m_exports, [](const auto& each) { return each && each->isWriting(); });
}

}
