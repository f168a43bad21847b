#include "ui/pages/queue/queue_page.h"

#include "ui/common/widgets.h"
#include "ui/pages/queue/queue_panel.h"
#include "ui/pages/queue/sweep_panel.h"
#include "ui/services/train_controller.h"
#include "ui/services/workspace_watcher.h"

#include <QSplitter>

namespace trainyard::ui {

QueuePage::QueuePage(const Services& services)
    : m_workspace(services.workspace), m_queue(new QueuePanel({services.trainer, services.workspace, services.editor})),
      m_sweeps(new SweepPanel(services.workspace,
                              {services.trainer, services.editor, services.exporter, services.navigator})) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(makeSplitter("queueSplit", Qt::Vertical, m_queue, m_sweeps, 32));
    setFocusProxy(m_sweeps);
    connect(&services.workspace, &WorkspaceWatcher::changed, this, &QueuePage::refresh);
    connect(&services.trainer, &TrainController::changed, this, &QueuePage::refresh);
}

void QueuePage::refresh() {
    if (!isVisible()) return;
    m_queue->refresh();
    m_sweeps->refresh();
}

void QueuePage::showEvent(QShowEvent* /*event*/) {
    refresh();
    m_workspace.setWatched(true);
}

void QueuePage::hideEvent(QHideEvent* /*event*/) { m_workspace.setWatched(false); }

}
