#pragma once

#include "core/sweep/queue.h"
#include "ui/run/train_controller.h"
#include "ui/runs/workspace_watcher.h"

class QWidget;

namespace trainyard::ui {

// What the pages share: the trainer, the workspace, the jobs that several of them offer, and a way to ask the window
// for another page without knowing it.
class Desk : public QObject {
    Q_OBJECT

public:
    // Returns any warnings.
    using Job = std::function<Strings(const Watcher&)>;

    Desk();

    TrainController& trainer() { return m_trainer; }
    WorkspaceWatcher& workspace() { return m_workspace; }
    // For work that changes files. A failure reaches the window.
    Background& chores() { return m_chores; }
    // The same for a run wherever it is drawn.
    int colourOf(const std::filesystem::path& run);

    // From the named checkpoint, or the newest. For a finished run it asks how many epochs to add.
    void resume(QWidget* parent, const RunSummary& run, const std::string& from = {});
    // A run stands for its best checkpoint.
    void exportModel(QWidget* parent, const std::filesystem::path& source, const Strings& assignments = {});
    void changeQueue(const std::function<void(RunQueue&)>& change, bool thenWork);

    // Empty if the user cancels. A name with no extension gets that of the chosen filter.
    std::filesystem::path askWhereToWrite(QWidget* parent, const QString& title, const std::string& suggestion,
                                          const QStringList& filters);
    std::filesystem::path askForData(QWidget* parent, const QString& title);
    // Calls `prepare` now, runs the job that it returns in the background, and says how that ended.
    void write(const std::filesystem::path& target, const std::function<Job()>& prepare);
    bool isWriting() const { return m_exports.busy(); }
    void writeBytes(const std::filesystem::path& file, const std::function<std::string()>& make);

signals:
    void openWanted(const std::filesystem::path& path);
    void newExperimentWanted();
    // `data` is a file to score it on, or empty for its run's held-out rows.
    void modelWanted(const std::filesystem::path& model, const std::filesystem::path& data);
    // Either may be empty: the run whose settings to start from, and the checkpoint whose weights.
    void cloneWanted(const std::filesystem::path& run, const std::filesystem::path& weights);
    void comparisonWanted(const QStringList& runs);
    void queueWanted();

    void failed(const trainyard::Problem& problem);
    void warned(const QString& text);
    void noticed(const QString& text);

private:
    std::map<std::filesystem::path, int> m_colours;
    std::filesystem::path m_lastFolder;
    WorkspaceWatcher m_workspace;
    Background m_chores;
    Background m_exports;  // apart, since one may take minutes
    TrainController m_trainer;
};

}
