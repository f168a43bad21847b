#include "ui/pages/queue/queue_panel.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/shared/status_text.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_editor.h"
#include "ui/services/workspace_watcher.h"

#include <QToolButton>

#include <ranges>

namespace trainyard::ui {

QueuePanel::QueuePanel(const Services& services)
    : m_services(services), m_table(new TableOf<QueuedRun>("queue", tr("Queue"))),
      m_start(makeAction(
          this,
          {"startQueue", tr("Start Queue"), tr("Train these in turn. One that was cut short is resumed"), {}, "play"},
          [this] { m_services.editor.changeQueue([](RunQueue&) {}, true); })),
      m_first(
          makeAction(m_table, {"moveFirst", tr("Do Next")}, [this] { changeSelected(&RunQueue::moveToFront, false); })),
      m_retry(makeAction(m_table, {"retry", tr("Retry")}, [this] { changeSelected(&RunQueue::retry, true); })),
      m_remove(makeAction(m_table,
                          {"unqueue", tr("Remove"), tr("Take these off the queue. What has been trained of them stays"),
                           QKeySequence::Delete},
                          [this] { changeSelected(&RunQueue::remove, false); })) {
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_table->setSortingEnabled(false);
    m_table->setWideColumn(2);
    m_table->setRowActions({m_first, m_retry, m_remove});
    m_table->setEmptyState(tr("Nothing is waiting. Add a run or a sweep on the Setup page."));
    auto* title = makeLabel(tr("Queue"), Tone::PageTitle);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(
        rowOf({title, buttonFor(m_start), buttonFor(m_first), buttonFor(m_retry), buttonFor(m_remove)}, title));
    layout->addWidget(m_table);
    connect(m_table, &DataTable::picked, this, &QueuePanel::refreshActions);
}

void QueuePanel::refresh() {
    const auto listing = m_services.workspace.listing();
    std::map<std::string, const RunInfo*> begun;
    m_training.clear();
    if (listing)
        for (const auto& run : listing->runs) begun[run.folder.filename().string()] = &run.info;
    const auto queue = listing ? listing->queue : std::vector<QueuedRun>();
    for (const auto& entry : queue)
        if (begun.contains(entry.folder) && begun.at(entry.folder)->status == RunStatus::Running)
            m_training = entry.folder;

    // The listing is captured to keep alive what `begun` points to.
    const auto infoOf = [listing, begun](const QueuedRun& entry) {
        return begun.contains(entry.folder) ? begun.at(entry.folder) : nullptr;
    };
    const auto state = [infoOf](const QueuedRun& entry) {
        if (!entry.error.empty()) return textCell(statusText(RunStatus::Failed));
        const auto* info = infoOf(entry);
        return textCell(info ? statusText(info->status) : tr("Waiting"));
    };
    const auto detail = [infoOf](const QueuedRun& entry) {
        const auto* info = infoOf(entry);
        if (!entry.error.empty() || !info) return textCell(entry.error);
        return withBar(textCell(tr("step %L1 of %L2").arg(info->steps).arg(info->totalSteps)),
                       static_cast<double>(info->steps) / static_cast<double>(info->totalSteps));
    };
    m_table->setRows(queue,
                     {{tr("Name"), [](const QueuedRun& entry) { return textCell(entry.name); }},
                      {tr("Status"), state},
                      {tr("Progress"), detail}},
                     [](const QueuedRun& entry) { return toQt(entry.folder); });
    m_start->setEnabled(std::ranges::count(queue, "", &QueuedRun::error) > 0 && !listing->queueIsBeingWorkedOn &&
                        !m_services.trainer.worksOnQueue());
    refreshActions();
}

void QueuePanel::refreshActions() {
    const auto selection = m_table->selection();
    const bool movable = !selection.empty() && std::ranges::count(selection, m_training, &QueuedRun::folder) == 0;
    m_first->setEnabled(movable);
    m_remove->setEnabled(movable);
    m_retry->setEnabled(std::ranges::count(selection, "", &QueuedRun::error) < std::ssize(selection));
}

void QueuePanel::changeSelected(void (RunQueue::*change)(const std::string&), bool thenTrain) {
    m_services.editor.changeQueue(
        [change, entries = m_table->selection()](RunQueue& queue) {
            for (const auto& entry : std::views::reverse(entries)) (queue.*change)(entry.folder);
        },
        thenTrain);
}

}
