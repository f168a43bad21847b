#include "ui/services/exporter.h"

#include "core/base/files.h"
#include "core/predict/loaded_model.h"
#include "ui/common/text.h"
#include "ui/services/notifier.h"
#include "ui/services/workspace_watcher.h"

#include <QFileDialog>

namespace trainyard::ui {

namespace fs = std::filesystem;

Exporter::Exporter(const WorkspaceWatcher& workspace, Notifier& notifier)
    : m_workspace(workspace), m_notifier(notifier) {
    connect(&m_background, &Background::failed, &notifier, &Notifier::failed);
    connect(&m_background, &Background::progressed, this,
            [this](const Progress& progress) { emit m_notifier.noticed(toQt(progress)); });
}

fs::path Exporter::askWhereToWrite(QWidget* parent, const QString& title, const std::string& suggestion,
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

void Exporter::exportModel(QWidget* parent, const fs::path& source, const Strings& assignments) {
    const auto target = askWhereToWrite(parent, tr("Export the Model to a New Folder"), "model", {});
    if (target.empty()) return;
    write(target, [&] {
        return [=](const Watcher&) {
            LoadedModel(source, assignments).exportTo(target);
            return Strings();
        };
    });
}

}
