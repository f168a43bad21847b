#pragma once

#include "core/base/strings.h"
#include "ui/services/background.h"
#include "ui/services/export_progress.h"

#include <QPointer>

namespace trainyard::ui {

class Notifier;
class WorkspaceWatcher;

// For askWhereToWrite: the formats that writeTableFile writes, starting with that of the extension `first`.
QStringList tableFileFilters(const std::string& first = ".csv");

// Asks where a model, a plot or predictions should go, and writes them in the background.
class Exporter : public QObject {
    Q_OBJECT

public:
    // Returns any warnings.
    using Job = std::function<Strings(const Watcher&)>;

    Exporter(const WorkspaceWatcher& workspace, Notifier& notifier);

    // Empty if the user cancels. A name with no extension gets that of the chosen filter. Without `mayReplace`, it does
    // not offer to replace a file, since the writer would refuse.
    std::filesystem::path askWhereToWrite(QWidget* parent, const QString& title, const std::string& suggestion,
                                          const QStringList& filters, bool mayReplace = true);
    // Calls `prepare` now, runs the job that it returns in the background, and reports the outcome.
    void write(const std::filesystem::path& target, const std::function<Job()>& prepare);
    void writeBytes(const std::filesystem::path& file, const std::function<std::string()>& make);
    // `source` is a checkpoint, or a run for its best checkpoint. It first asks for the form.
    void exportModel(QWidget* parent, const std::filesystem::path& source, const ExportChanges& changes = {});
    bool isWriting() const;
    // For a file that is written elsewhere: isWriting holds for as long as the result is kept.
    std::shared_ptr<const void> noteWriting() const { return m_otherWriters; }

private:
    void exportOffered(QWidget* parent, const ExportOffer& offer, const ExportChanges& changes);
    std::filesystem::path askWhereToExport(QWidget* parent, const std::string& name, const ExportForm& form);

    const WorkspaceWatcher& m_workspace;
    Notifier& m_notifier;
    std::filesystem::path m_lastFolder;
    QList<QPointer<ExportProgress>> m_exports;
    std::shared_ptr<const void> m_otherWriters = std::make_shared<int>();
    Background m_lookups;  // so that a dialog does not wait for an export that is under way
    Background m_background;
};

}
