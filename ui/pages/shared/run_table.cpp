#include "ui/pages/shared/run_table.h"

#include "core/base/platform.h"
#include "core/base/trash.h"
#include "core/store/comparison.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/shared/notes_dialog.h"
#include "ui/services/dialogs.h"
#include "ui/services/exporter.h"
#include "ui/services/navigator.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_editor.h"

#include <QDesktopServices>
#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QUrl>

namespace trainyard::ui {
namespace {

// Only selected runs have a colour, so their swatches need a frame to show against the selection, and none of its tint.
// The others keep the room, so that selecting moves no name.
class RunSwatchDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        const int side = option->fontMetrics.height();
        const qreal ratio = option->widget ? option->widget->devicePixelRatioF() : 1;
        QPixmap swatch(QSize(side, side) * ratio);
        swatch.setDevicePixelRatio(ratio);
        swatch.fill(Qt::transparent);
        if (const auto colour = index.data(Qt::DecorationRole); colour.isValid()) {
            swatch.fill(option->palette.color(QPalette::Base));
            QPainter(&swatch).fillRect(2, 2, side - 4, side - 4, colour.value<QColor>());
        }
        option->features |= QStyleOptionViewItem::HasDecoration;
        option->decorationSize = QSize(side, side);
        option->icon = QIcon(swatch);
        option->icon.addPixmap(swatch, QIcon::Selected);
    }
};

void discardRun(const std::filesystem::path& run) {
    if (isLocked(runLockFile(run)))
        throw InputError({.file = run, .cause = "This run is being trained", .remedy = "Stop it first"});
    moveToTrash(run);
}

}

RunTable::RunTable(const char* name, const Services& services)
    : TableOf(name, tr("Runs")), m_services(services), m_chooser(name) {
    setSelectionMode(ExtendedSelection);
    followFirstRow();
    makeActions();
    setRowActions({m_open, m_inspect, m_export, m_notes, m_clone, m_resume, m_reveal, m_delete});
    horizontalHeader()->addAction(m_columns);
    horizontalHeader()->setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(&m_chooser, &ColumnChooser::changed, this, &RunTable::showColumns);
    connect(this, &DataTable::picked, this, &RunTable::refreshActions);
    connect(this, &DataTable::activated, m_open, &QAction::trigger);
    refreshActions();
}

void RunTable::makeActions() {
    const auto onSelected = [this](const ActionSpec& spec, std::function<void(const RunSummary&)> act) {
        return makeAction(this, spec, [this, act = std::move(act)] {
            if (const auto run = selected()) act(**run);
        });
    };
    m_open = onSelected({"openRun", tr("Open"), tr("See its curves, checkpoints and log")},
                        [this](const RunSummary& run) { emit m_services.navigator.openWanted(run.folder); });
    m_inspect = onSelected(
        {"inspectBest", tr("Inspect Model"), tr("See where its best checkpoint goes wrong, and try it"),
         Qt::CTRL | Qt::Key_I},
        [this](const RunSummary& run) { emit m_services.navigator.modelWanted(run.folder, {}, run.folder); });
    m_export = onSelected(
        {"exportBest", tr("Export…"), tr("Write its best checkpoint as a whole model"), Qt::CTRL | Qt::Key_E},
        [this](const RunSummary& run) { m_services.exporter.exportModel(this, run.folder); });
    m_notes = onSelected({"notes", tr("Name, Tags and Notes…"), {}, Qt::Key_F2},
                         [this](const RunSummary& run) { editNotes(run); });
    m_clone = onSelected({"clone", tr("Clone"), {}, Qt::CTRL | Qt::Key_D},
                         [this](const RunSummary& run) { emit m_services.navigator.cloneWanted(run.folder, {}); });
    m_resume = onSelected({"resumeRun", tr("Resume")},
                          [this](const RunSummary& run) { askAndResume(this, m_services.trainer, run); });
    m_reveal = onSelected({"revealRun", tr("Show in the File Manager")},
                          [](const RunSummary& run) { QDesktopServices::openUrl(toFileUrl(run.folder)); });
    m_columns =
        makeAction(this, {"chooseColumns", tr("Columns…"), tr("Choose the scores and settings that the table shows")},
                   [this] { chooseColumns(); });
    m_delete =
        makeAction(this, {"deleteRuns", tr("Delete…"), tr("Move the selected runs to the trash"), QKeySequence::Delete},
                   [this] { confirmDelete(); });
}

QList<QWidget*> RunTable::makeButtons() {
    return {buttonFor(m_columns), buttonFor(m_open),   buttonFor(m_inspect),
            buttonFor(m_export),  buttonFor(m_delete), menuButton(tr("More"), {m_notes, m_clone, m_resume, m_reveal})};
}

void RunTable::present(std::shared_ptr<const Runs> runs, const Strings& settings, Names names, Order order) {
    m_offered = runColumnsFor(*runs, settings, order == Order::Newest);
    m_runs = std::move(runs);
    m_names = std::move(names);
    m_order = order;
    if (order == Order::Newest && !itemDelegateForColumn(0)) setItemDelegateForColumn(0, new RunSwatchDelegate(this));
    showColumns();
}

void RunTable::setColours(Colours colours) {
    m_colours = std::move(colours);
    viewport()->update();
}

void RunTable::showColumns() {
    Columns columns;
    if (m_order == Order::Rank)
        columns.push_back({tr("Rank"), [runs = m_runs](const SharedRun& run) {
                               return countCell(scoreOf(*run) ? std::optional(run.get() - runs->data() + 1)
                                                              : std::nullopt);
                           }});
    setWideColumn(static_cast<int>(columns.size()));
    columns.push_back({tr("Name"), [this](const SharedRun& run) {
                           const auto name =
                               toQt(m_names.contains(run->folder) ? m_names.at(run->folder) : run->title());
                           return Cell{.text = name,
                                       .order = name,
                                       .colour = m_colours.contains(run->folder) ? m_colours.at(run->folder) : -1,
                                       .tip = toQt(run->title() + "\n" + run->folder.string())};
                       }});
    for (const auto& column : m_offered)
        if (m_chooser.shows(column.offer))
            columns.push_back({column.offer.title, [cell = column.cell](const SharedRun& run) { return cell(*run); }});

    std::vector<SharedRun> rows;
    rows.reserve(m_runs->size());
    for (const auto& run : *m_runs) rows.emplace_back(m_runs, &run);
    setRows(std::move(rows), std::move(columns), [](const SharedRun& run) { return toQt(run->folder); });
    refreshActions();
}

void RunTable::chooseColumns() {
    QList<ColumnChooser::Offer> offers;
    for (const auto& column : m_offered) offers << column.offer;
    m_chooser.ask(this, offers);
}

void RunTable::refreshActions() {
    const auto one = selected().value_or(nullptr);
    const auto all = selection();
    const auto isRunning = [](const SharedRun& run) { return run->info.status == RunStatus::Running; };
    for (auto* action : {m_open, m_notes, m_clone, m_reveal}) action->setEnabled(one != nullptr);
    for (auto* action : {m_inspect, m_export}) action->setEnabled(one && one->best);
    m_resume->setEnabled(one && !isRunning(one) && !m_services.trainer.running());
    m_resume->setText(one && one->info.status == RunStatus::Finished ? tr("Train Further…") : tr("Resume"));
    m_columns->setEnabled(!m_runs->empty());
    m_delete->setEnabled(!all.empty() && std::ranges::none_of(all, isRunning));
}

void RunTable::editNotes(const RunSummary& run) {
    NotesDialog dialog(this, run);
    if (dialog.exec() != QDialog::Accepted) return;
    m_services.editor.change([folder = run.folder, notes = dialog.notes()] { writeRunNotes(folder, notes); });
}

void RunTable::confirmDelete() {
    const auto chosen = selection();
    if (chosen.empty()) return;
    const auto question = chosen.size() == 1 ? tr("Move %1 to the trash?").arg(toQt(chosen.front()->title()))
                                             : tr("Move %L1 runs to the trash?").arg(chosen.size());
    auto detail =
        tr("Your file manager can bring back a run with its checkpoints. The space is freed when you empty the trash.");
    if (std::ranges::any_of(chosen, [](const SharedRun& run) { return run->info.checkpointFolder.is_absolute(); }))
        detail += ' ' + tr("Checkpoints that are kept outside a run's folder stay where they are.");
    if (ask(this, question, detail, {tr("Move to Trash")}, tr("Keep")) != 0) return;
    for (const auto& run : chosen) m_services.editor.change([run] { discardRun(run->folder); });
}

}
