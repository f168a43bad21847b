#include "ui/pages/run/run_page.h"

#include "core/base/numbers.h"
#include "core/curation/audit.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/run/checkpoint_panel.h"
#include "ui/pages/run/samples_panel.h"
#include "ui/pages/run/sites_panel.h"
#include "ui/pages/run/verdict_panel.h"
#include "ui/pages/shared/dashboard.h"
#include "ui/pages/shared/status_text.h"
#include "ui/services/dialogs.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"
#include "ui/services/train_controller.h"
#include "ui/tasks/registry.h"

#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace trainyard::ui {
namespace {

enum RunTab { CheckpointsTab, SamplesTab, SitesTab, LogTab };
constexpr int mostLogLines = 5000;  // train.log has them all

}

RunPage::RunPage(const Services& services)
    : m_services(services), m_title(shrinkable(makeLabel({}, Tone::PageTitle))), m_status(makeLabel({}, Tone::Heading)),
      m_facts(shrinkable(makeLabel({}, Tone::Muted))), m_error(wrapping(makeLabel({}, Tone::Error))),
      m_resume(makeAction(
          this,
          {"resume", tr("&Resume"), tr("Go on with this run, under its own settings"), Qt::CTRL | Qt::Key_R, "play"},
          [this] { askAndResume(this, m_services.trainer, RunSummary(m_run->summary)); })),
      m_clone(makeAction(
          this,
          {"cloneShown", tr("Clone"), tr("Open this run's settings on Setup, for a new run"), Qt::CTRL | Qt::Key_D},
          [this] { emit m_services.navigator.cloneWanted(m_folder, {}); })),
      m_verdict(new VerdictPanel), m_dashboard(new Dashboard("runCurves", services.exporter)), m_tabs(new QTabWidget),
      m_checkpoints(new CheckpointPanel(services)), m_samples(new SamplesPanel), m_sites(new SitesPanel),
      m_log(new QPlainTextEdit) {
    m_status->setObjectName("status");
    m_facts->setObjectName("statusDetail");
    m_facts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_log->setObjectName("log");
    m_log->setAccessibleName(tr("Log"));
    m_log->setReadOnly(true);
    m_log->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_log->setMaximumBlockCount(mostLogLines);
    setFocusProxy(m_checkpoints);
    makeTabs();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(rowOf({m_title, m_status, m_facts, buttonFor(m_resume), buttonFor(m_clone)}, m_facts));
    layout->addWidget(m_error);
    layout->addWidget(m_verdict);
    layout->addWidget(makeSplitter("runSplit", Qt::Vertical, m_dashboard, m_tabs, 72), 1);

    connect(&m_follower, &RunFollower::changed, this, &RunPage::refresh);
    connect(m_verdict, &VerdictPanel::stepWanted, this, &RunPage::takeStep);
    connect(m_verdict, &VerdictPanel::reviewWanted, this,
            [this] { emit m_services.navigator.reviewWanted(std::filesystem::path(m_folder)); });
    connect(m_verdict, &VerdictPanel::comparisonWanted, this,
            [this] { emit m_services.navigator.comparisonWanted({toQt(m_folder)}); });
    connect(&m_follower, &RunFollower::failed, this, [this](const Problem& problem) {
        const bool isGone = problem.file == m_folder;  // a deleted run is not an error
        if (!isGone) emit m_services.notifier.failed(problem);
        showRun({});
    });
    connect(m_checkpoints, &CheckpointPanel::changed, &m_follower, &RunFollower::refresh);
    connect(&services.trainer, &TrainController::changed, this, [this] {
        m_follower.refresh();
        refresh();
    });
    connect(&services.trainer, &TrainController::preparing, this, [this](const std::filesystem::path& run) {
        showRun(run);
        m_followsTrainer = true;
    });
    connect(&services.trainer, &TrainController::began, this, [this](const std::filesystem::path& run) {
        if (m_followsTrainer || !isVisible()) showRun(run);
    });
    showRun({});
}

void RunPage::makeTabs() {
    m_tabs->setObjectName("runTabs");
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_checkpoints, tr("Checkpoints"));
    m_tabs->addTab(m_samples, tr("Samples"));
    m_tabs->addTab(m_sites, tr("Sites"));
    m_tabs->addTab(m_log, tr("Log"));
    const QList<QWidget*> controls{m_checkpoints->controls(), m_samples->controls(), m_sites->controls()};
    auto* corner = new QWidget;
    corner->setLayout(new QHBoxLayout);
    corner->layout()->setContentsMargins({});
    for (auto* each : controls) corner->layout()->addWidget(each);
    m_tabs->setCornerWidget(corner);
    m_tabs->tabBar()->setMinimumHeight(m_checkpoints->controls()->sizeHint().height());
    const auto showControls = [controls](int tab) {
        for (int i = 0; i < controls.size(); ++i) controls[i]->setVisible(i == tab);
    };
    showControls(CheckpointsTab);
    connect(m_tabs, &QTabWidget::currentChanged, this, showControls);
}

// A run that has samples or sites opens on their tab.
void RunPage::refreshTabs() {
    const auto history = m_run ? m_run->history : nullptr;
    const std::array<std::pair<RunTab, bool>, 2> tabs{
        {{SamplesTab, m_run && viewOfTask(m_run->summary.setting("task")).hasSamples()},
         {SitesTab, m_run && m_run->summary.setting("federation.enabled") == "true"}}};
    for (const auto& [tab, wanted] : tabs) {
        if (m_tabs->isTabVisible(tab) == wanted) continue;
        if (!wanted && m_tabs->currentIndex() == tab) m_tabs->setCurrentIndex(CheckpointsTab);
        m_tabs->setTabVisible(tab, wanted);
        if (wanted) m_tabs->setCurrentIndex(tab);
    }
    m_samples->present(history);
    m_sites->present(history);
}

void RunPage::showRun(const std::filesystem::path& run) {
    m_folder = run;
    m_followsTrainer = run.empty() || run == m_services.trainer.run();
    m_dashboard->show();
    m_tabs->setTabVisible(LogTab, true);
    m_checkpoints->setFolder(run);
    m_follower.follow(run.empty() ? std::vector<std::filesystem::path>() : std::vector{run});
}

void RunPage::showCheckpoints(const std::filesystem::path& folder) {
    showRun({});
    m_folder = folder;
    m_followsTrainer = false;
    m_dashboard->hide();
    m_tabs->setTabVisible(LogTab, false);
    m_checkpoints->setFolder(folder);
    refresh();
}

void RunPage::refresh() {
    auto runs = m_follower.runs();
    m_run = runs.empty() ? std::nullopt : std::optional(runs.front());
    const auto& trainer = m_services.trainer;
    const bool preparing = m_folder.empty() && trainer.running();
    m_title->setText(m_run              ? toQt(m_run->summary.title()) + ' '
                     : m_folder.empty() ? tr("Run")
                                        : toQt(m_folder.filename()));
    m_title->setToolTip(plainToolTip(toQt(m_folder)));
    m_status->setText(m_run ? statusText(m_run->summary.info.status) : QString());
    if (m_run && trainer.paused() && trainer.run() == m_folder) m_status->setText(tr("Paused"));
    m_facts->setText(m_run ? ' ' + factsText() : QString());
    m_error->setText(m_run ? toQt(m_run->summary.info.error) : QString());
    m_error->setVisible(!m_error->text().isEmpty());
    m_dashboard->setEmptyText(preparing ? tr("The curves appear with the first step.")
                              : m_folder.empty()
                                  ? tr("No run is open. Train one on the Setup page, or pick one under Results.")
                                  : tr("Reading the run…"));
    m_tabs->setVisible(!m_folder.empty());
    m_dashboard->present(std::move(runs));
    if (m_run) m_checkpoints->setRun(m_run->summary, m_run->checkpoints);
    refreshTabs();
    refreshLog();
    refreshActions();
}

QString RunPage::factsText() const {
    const auto& history = *m_run->history;
    const auto& step = history.lastStep();
    QStringList facts;
    if (m_run->summary.coordinates()) {
        facts << tr("round %L1 of %L2").arg(step.step).arg(history.totalSteps())
              << tr("sites: %L1").arg(history.sites().size());
    } else if (step.step > 0) {
        facts << tr("epoch %1").arg(step.epoch) << tr("step %L1 of %L2").arg(step.step).arg(history.totalSteps())
              << tr("%L1 rows a second").arg(std::llround(step.examplesPerSecond));
        facts << (m_run->summary.info.status == RunStatus::Running
                      ? tr("%1 left").arg(toQt(formatDuration(step.secondsLeft)))
                      : toQt(formatDuration(step.seconds)));
    }
    const auto task = m_run->summary.setting("task");
    for (const auto& metric : viewOfTask(task).headlineMetrics(task))
        if (const auto value = valueOf(history.testResults(), "test_" + metric))
            facts << toQt("test_" + metric) + ' ' + numberCell(value).text;
    return dotted(facts);
}

void RunPage::refreshLog() {
    const auto history = m_run ? m_run->history : nullptr;
    if (std::exchange(m_logged, history) != history) {
        m_log->clear();
        m_loggedLines = 0;
    }
    if (!history || history->logLines() == m_loggedLines) return;
    const auto& lines = history->log();
    const auto fresh = std::min(lines.size(), history->logLines() - std::exchange(m_loggedLines, history->logLines()));
    m_log->appendPlainText(toQt(join(Strings(lines.end() - static_cast<std::ptrdiff_t>(fresh), lines.end()), "\n")));
}

void RunPage::refreshActions() {
    const auto status = m_run ? m_run->summary.info.status : RunStatus::Running;
    const bool federationIsOver =
        status == RunStatus::Finished && m_run->summary.setting("federation.enabled") == "true";
    m_resume->setEnabled(status != RunStatus::Running && !federationIsOver && !m_services.trainer.running());
    m_resume->setText(status == RunStatus::Finished ? tr("Train &Further…") : tr("&Resume"));
    m_clone->setEnabled(m_run.has_value());
    m_verdict->present(status == RunStatus::Finished ? m_run->summary.info.verdict : std::nullopt,
                       m_resume->isEnabled(), m_run && m_run->summary.best);
    m_verdict->offerDataSteps(m_run && !m_run->summary.coordinates() && canAudit(m_run->summary.setting("task")),
                              m_run && m_run->summary.info.data.contains("corrections"));
}

void RunPage::takeStep(const NextStep& step) {
    const auto run = m_run->summary;
    switch (step.action) {
    case NextStep::Action::OpenModel: emit m_services.navigator.modelWanted(run.best->folder, {}, run.folder); break;
    case NextStep::Action::TrainFurther:
        m_services.trainer.resume({.folder = run.folder, .moreEpochs = step.epochs});
        break;
    case NextStep::Action::NewRun: emit m_services.navigator.changedCloneWanted(run.folder, step.settings); break;
    }
}

void RunPage::showEvent(QShowEvent* /*event*/) { m_follower.setActive(true); }

void RunPage::hideEvent(QHideEvent* /*event*/) { m_follower.setActive(false); }

}
