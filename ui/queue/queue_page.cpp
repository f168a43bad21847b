#include "ui/queue/queue_page.h"

#include "ui/common/widgets.h"
#include "ui/desk.h"
#include "ui/queue/queue_panel.h"
#include "ui/queue/sweep_panel.h"

#include <QSplitter>

namespace trainyard::ui {

QueuePage::QueuePage(Desk& desk) : m_desk(desk), m_queue(new QueuePanel(desk)), m_sweeps(new SweepPanel(desk)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(makeSplitter("queueSplit", Qt::Vertical, m_queue, m_sweeps, 32));
    setFocusProxy(m_sweeps);
    connect(&desk.workspace(), &WorkspaceWatcher::changed, this, &QueuePage::refresh);
    connect(&desk.trainer(), &TrainController::changed, this, &QueuePage::refresh);
}

void QueuePage::refresh() {
    if (!isVisible()) return;
    m_queue->refresh();
    m_sweeps->refresh();
}

void QueuePage::showEvent(QShowEvent* /*event*/) {
    refresh();
    m_desk.workspace().setWatched(true);
}

void QueuePage::hideEvent(QHideEvent* /*event*/) { m_desk.workspace().setWatched(false); }

}
