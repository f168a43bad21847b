#include "ui/pages/run/checkpoint_panel.h"

#include "core/base/numbers.h"
#include "core/store/foreign_checkpoints.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/run/checkpoint_columns.h"
#include "ui/services/dialogs.h"
#include "ui/services/exporter.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_editor.h"

#include <QComboBox>
#include <QDesktopServices>
#include <QToolButton>
#include <QUrl>

namespace trainyard::ui {

CheckpointPanel::CheckpointPanel(const Services& services)
    : m_services(services), m_table(new TableOf<CheckpointInfo>("checkpoints", tr("Checkpoints"))),
      m_controls(new QWidget(this)), m_rankBy(new QComboBox) {
    makeActions();
    setFocusProxy(m_table);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_table->setWideColumn(1);
    m_table->followFirstRow();
    m_table->setEmptyState(tr("No checkpoints yet. They appear here as the run saves them."));
    m_table->setRowActions({m_load, m_evaluate, m_resume, m_startFrom, m_export, m_pin, m_reveal, m_delete});
    m_rankBy->setObjectName("rankBy");
    m_rankBy->setAccessibleName(tr("Rank by"));
    m_rankBy->setSizeAdjustPolicy(QComboBox::AdjustToContents);

    m_controls->setLayout(
        rowOf({makeLabel(tr("Rank by")), m_rankBy, buttonFor(m_load), buttonFor(m_export), buttonFor(m_delete),
               menuButton(tr("More"), {m_evaluate, m_resume, m_startFrom, m_pin, m_reveal})}));
    m_controls->layout()->setContentsMargins(0, 0, 0, 3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);

    connect(m_rankBy, &QComboBox::activated, this, &CheckpointPanel::showRanking);
    connect(m_table, &DataTable::activated, m_load, &QAction::trigger);
    connect(m_table, &DataTable::picked, this, &CheckpointPanel::refreshActions);
    connect(&services.trainer, &TrainController::changed, this, &CheckpointPanel::refreshActions);
    connect(&m_background, &Background::failed, &services.notifier, &Notifier::failed);
}

void CheckpointPanel::makeActions() {
    const auto onSelected = [this](const ActionSpec& spec, std::function<void(const CheckpointInfo&)> act) {
        return makeAction(m_table, spec, [this, act = std::move(act)] {
            if (const auto checkpoint = m_table->selected()) act(*checkpoint);
        });
    };
    m_load = onSelected({"load", tr("Load"), tr("See where this checkpoint goes wrong, and try it on your own text")},
                        [this](const CheckpointInfo& checkpoint) {
                            emit m_services.navigator.modelWanted(checkpoint.folder, {}, m_folder);
                        });
    m_evaluate = onSelected({"evaluate", tr("Evaluate on a File…")}, [this](const CheckpointInfo& checkpoint) {
        if (const auto file = askForData(this, tr("Evaluate on a Labelled File")); !file.empty())
            emit m_services.navigator.modelWanted(checkpoint.folder, file, m_folder);
    });
    m_resume = onSelected({"resumeFrom", tr("Resume from Here…")},
                          [this](const CheckpointInfo& checkpoint) { confirmResume(checkpoint); });
    m_startFrom =
        onSelected({"startFrom", tr("Start a New Run from Its Weights")}, [this](const CheckpointInfo& checkpoint) {
            emit m_services.navigator.cloneWanted(m_run ? m_folder : "", checkpoint.folder);
        });
    m_export = onSelected(
        {"export", tr("Export…"), tr("Write a whole model with any adapter merged in, or a chat model as GGUF"),
         Qt::CTRL | Qt::Key_E},
        [this](const CheckpointInfo& checkpoint) { m_services.exporter.exportModel(this, checkpoint.folder); });
    m_pin = onSelected({"pin", tr("Pin Against Rotation")}, [this](const CheckpointInfo& checkpoint) {
        change([checkpoint] { setPinned(checkpoint, !checkpoint.pinned); });
    });
    m_pin->setCheckable(true);
    m_reveal = onSelected({"reveal", tr("Show in the File Manager")}, [](const CheckpointInfo& checkpoint) {
        QDesktopServices::openUrl(toFileUrl(checkpoint.folder));
    });
    m_delete = makeAction(
        m_table, {"delete", tr("Delete…"), tr("Delete the selected checkpoints from the disk"), QKeySequence::Delete},
        [this] { confirmDelete(); });
}

void CheckpointPanel::setFolder(const std::filesystem::path& folder) {
    m_folder = folder;
    m_run.reset();
    showListing({});
    relist();
}

void CheckpointPanel::setRun(const RunSummary& run, const Checkpoints& listed) {
    m_run = run;
    if (sameCheckpoints(listed, m_listed))
        refreshActions();
    else
        showListing(listed);
}

void CheckpointPanel::relist() {
    m_background.cancel();
    if (m_folder.empty()) return;
    m_background.run(
        [folder = m_folder](const Watcher&) {
            Strings problems;
            auto listed = browseCheckpoints(folder, &problems);
            return std::pair(std::move(listed), problems);
        },
        [this](const std::pair<Checkpoints, Strings>& answer) {
            showListing(answer.first);
            for (const auto& problem : answer.second) emit m_services.notifier.warned(toQt(problem));
        });
}

void CheckpointPanel::showListing(const Checkpoints& listed) {
    m_listed = listed;
    const auto chosen = m_rankBy->currentIndex() > 0 ? m_rankBy->currentText() : QString();
    m_rankBy->clear();
    m_rankBy->addItem(tr("the run's monitor"));
    m_rankBy->addItems(toQt(metricNamesOf(listed)));
    m_rankBy->setCurrentIndex(std::max(0, m_rankBy->findText(chosen)));
    m_rankBy->setEnabled(m_rankBy->count() > 1);
    showRanking();
}

void CheckpointPanel::showRanking() {
    const auto ranked =
        m_rankBy->currentIndex() > 0 ? rankedBy(m_listed, m_rankBy->currentText().toStdString()) : m_listed;
    m_table->setRows(ranked, checkpointColumns(ranked), [](const CheckpointInfo& each) { return toQt(each.name); });
    refreshActions();
}

void CheckpointPanel::refreshActions() {
    const auto selection = m_table->selection();
    const auto one = m_table->selected();
    for (auto* action : {m_load, m_evaluate, m_startFrom, m_export, m_reveal}) action->setEnabled(one.has_value());
    m_resume->setEnabled(one && one->resumable && m_run && m_run->info.status != RunStatus::Running &&
                         !m_services.trainer.running());
    m_pin->setEnabled(one && !one->readOnly && !one->borrowed && one->kind != CheckpointKind::Last);
    m_pin->setChecked(one && one->pinned);
    m_delete->setEnabled(!selection.empty() && std::ranges::none_of(selection, &CheckpointInfo::readOnly) &&
                         std::ranges::none_of(selection, &CheckpointInfo::borrowed));
}

void CheckpointPanel::confirmResume(const CheckpointInfo& checkpoint) {
    const auto run = *m_run;
    if (checkpoint.step >= run.info.steps && !checkpoint.superseded) {
        askAndResume(this, m_services.trainer, run, run.info.status == RunStatus::Finished ? "" : checkpoint.name);
    } else if (ask(this, tr("Resume from %1?").arg(toQt(checkpoint.name)),
                   tr("The run goes back to step %L1, and trains the steps after it again.").arg(checkpoint.step),
                   {tr("Resume")}, tr("Cancel")) == 0) {
        askAndResume(this, m_services.trainer, run, checkpoint.name);
    }
}

void CheckpointPanel::confirmDelete() {
    const auto chosen = m_table->selection();  // a copy, since the table may change while the box is open
    const auto folder = m_folder;
    if (chosen.empty()) return;
    std::uintmax_t bytes = 0;
    for (const auto& each : chosen) bytes += each.bytes;
    const auto resumableIn = [](const Checkpoints& listed) {
        return std::ranges::count_if(listed, &CheckpointInfo::resumable);
    };
    QStringList detail{tr("This frees %1 and cannot be undone.").arg(toQt(formatBytes(bytes)))};
    if (m_listed.front().rank == 1 && std::ranges::count(chosen, m_listed.front().name, &CheckpointInfo::name) > 0)
        detail << tr("The run loses its best checkpoint.");
    if (resumableIn(chosen) > 0 && resumableIn(chosen) == resumableIn(m_listed))
        detail << tr("None is left to resume the run from.");
    if (std::ranges::any_of(chosen, &CheckpointInfo::pinned)) detail << tr("A pin does not protect against this.");
    const auto question = chosen.size() == 1 ? tr("Delete %1?").arg(toQt(chosen.front().name))
                                             : tr("Delete %L1 checkpoints?").arg(chosen.size());
    if (ask(this, question, detail.join(' '), {tr("Delete")}, tr("Keep")) != 0) return;
    for (const auto& each : chosen)
        change([folder, each] {
            if (std::filesystem::exists(each.folder))
                deleteCheckpoint(folder, each.name);  // rotation may have deleted it
        });
}

void CheckpointPanel::change(const std::function<void()>& job) {
    m_services.editor.change(job, [this] {
        relist();
        emit changed();
    });
}

}
