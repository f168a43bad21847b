#include "ui/checkpoints/checkpoint_panel.h"

#include "core/base/numbers.h"
#include "core/predict/predictor.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QShortcut>
#include <QTableView>

namespace trainyard::ui {

CheckpointPanel::CheckpointPanel()
    : m_table(new QTableView),
      m_empty(makeLabel(tr("No checkpoints yet. They appear here as the run saves them."), Tone::Muted)) {
    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(tr("Checkpoints"), Tone::Heading), 1);
    const auto addButton = [&](const char* name, const QString& text, const QString& tip,
                               void (CheckpointPanel::*action)()) {
        auto* button = new QPushButton(text);
        button->setObjectName(name);
        button->setToolTip(tip);
        connect(button, &QPushButton::clicked, this, action);
        header->addWidget(button);
        m_buttons.append(button);
    };
    addButton("load", tr("&Load"), tr("Load this checkpoint to try it on a text"), &CheckpointPanel::load);
    addButton("export", tr("E&xport…"), tr("Write a whole model, with any adapter merged in"),
              &CheckpointPanel::exportModel);
    addButton("delete", tr("&Delete…"), tr("Delete this checkpoint from the disk"), &CheckpointPanel::confirmDelete);
    makeTable();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(header);
    layout->addWidget(m_table);
    connect(&m_background, &Background::failed, this, &CheckpointPanel::failed);
    showListing({});
}

void CheckpointPanel::makeTable() {
    m_sorted.setSourceModel(&m_model);
    m_sorted.setSortRole(CheckpointModel::SortRole);
    m_table->setObjectName("checkpoints");
    m_table->setAccessibleName(tr("Checkpoints"));
    m_table->setModel(&m_sorted);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setTabKeyNavigation(false);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setAlternatingRowColors(true);
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(CheckpointModel::Rank, Qt::AscendingOrder);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() * 3 / 2);
    m_table->horizontalHeader()->setMinimumSectionSize(fontMetrics().height() * 4);
    m_table->horizontalHeader()->setHighlightSections(false);
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->horizontalHeader()->setSectionResizeMode(CheckpointModel::Name, QHeaderView::Stretch);
    (new QVBoxLayout(m_table->viewport()))->addWidget(m_empty, 0, Qt::AlignCenter);

    connect(m_table, &QTableView::activated, this, &CheckpointPanel::load);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        for (auto* button : m_buttons) button->setEnabled(selected() != nullptr);
    });
    new QShortcut(QKeySequence::Delete, m_table, this, &CheckpointPanel::confirmDelete, Qt::WidgetShortcut);
}

void CheckpointPanel::setFolder(const std::filesystem::path& folder) {
    m_folder = folder;
    m_problems.clear();
    showListing({});
    refresh();
}

void CheckpointPanel::refresh() {
    if (m_folder.empty()) return;
    m_background.run(
        [folder = m_folder](const Watcher&) {
            Strings problems;
            auto listed = listCheckpoints(folder, &problems);
            return std::pair(std::move(listed), problems);
        },
        [this, folder = m_folder](const std::pair<Checkpoints, Strings>& answer) {
            if (folder != m_folder) return;
            showListing(answer.first);
            if (std::exchange(m_problems, answer.second) == answer.second) return;
            for (const auto& problem : m_problems) emit warned(toQt(problem));
        });
}

void CheckpointPanel::showListing(const Checkpoints& listed) {
    // The selection follows the best checkpoint until the user picks another.
    const auto* before = selected();
    const auto picked = before && before != m_model.checkpoints().data() ? before->name : "";
    m_model.setCheckpoints(listed);
    const auto found = std::ranges::find(listed, picked, &CheckpointInfo::name);
    const auto row = found == listed.end() ? 0 : static_cast<int>(found - listed.begin());
    m_table->setCurrentIndex(m_sorted.mapFromSource(m_model.index(row, 0)));
    m_empty->setVisible(listed.empty());
    for (auto* button : m_buttons) button->setEnabled(selected() != nullptr);
}

const CheckpointInfo* CheckpointPanel::selected() const {
    const auto rows = m_table->selectionModel()->selectedRows();
    return rows.isEmpty() ? nullptr : &m_model.checkpoints().at(m_sorted.mapToSource(rows.front()).row());
}

void CheckpointPanel::load() {
    if (const auto* checkpoint = selected()) emit loadRequested(checkpoint->folder);
}

void CheckpointPanel::confirmDelete() {
    if (!selected()) return;
    const auto checkpoint = *selected();  // the table may change while the box is open
    auto detail = tr("This frees %1 and cannot be undone.").arg(toQt(formatBytes(checkpoint.bytes)));
    if (checkpoint.rank == 1) detail += ' ' + tr("It is the best checkpoint of the run.");
    if (checkpoint.resumable && std::ranges::count_if(m_model.checkpoints(), &CheckpointInfo::resumable) == 1)
        detail += ' ' + tr("It is the only one that the run can be resumed from.");
    if (ask(this, tr("Delete %1?").arg(toQt(checkpoint.name)), detail, {tr("Delete")}, tr("Keep")) != 0) return;
    m_background.run(
        [folder = m_folder, name = checkpoint.name](const Watcher&) { return deleteCheckpoint(folder, name); },
        [this](const CheckpointInfo&) { refresh(); });
}

void CheckpointPanel::exportModel() {
    if (!selected()) return;
    const auto source = selected()->folder;
    const auto target =
        toPath(QFileDialog::getSaveFileName(this, tr("Export to a New Folder"), toQt(m_folder) + "-model"));
    if (target.empty()) return;
    m_background.run(
        [source, target](const Watcher& watcher) {
            Predictor(source, {}, watcher).exportTo(target);
            return target;
        },
        [this](const std::filesystem::path& exported) { emit loadRequested(exported); });
}

}
