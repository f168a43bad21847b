#include "ui/workbench.h"

#include "ui/checkpoints/checkpoint_panel.h"
#include "ui/checkpoints/try_panel.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/config/config_editor.h"
#include "ui/recent_work.h"
#include "ui/run/curves.h"
#include "ui/run/status_strip.h"

#include <QAction>
#include <QHBoxLayout>
#include <QInputDialog>
#include <QSettings>
#include <QSplitter>
#include <QStyle>
#include <QToolButton>

namespace trainyard::ui {

Workbench::Workbench(Banner& banner)
    : m_banner(banner), m_editor(new ConfigEditor(m_document)), m_status(new StatusStrip), m_curves(new Curves),
      m_checkpoints(new CheckpointPanel), m_try(new TryPanel) {
    makeActions();
    makeLayout();
    connect(m_checkpoints, &CheckpointPanel::loadRequested, m_try, &TryPanel::load);
    connect(m_checkpoints, &CheckpointPanel::warned, &m_banner, &Banner::addWarning);
    connect(m_checkpoints, &CheckpointPanel::failed, this, &Workbench::showProblem);
    connect(m_try, &TryPanel::failed, this, &Workbench::showProblem);

    connect(&m_follower, &RunFollower::restarted, m_curves, &Curves::clear);
    connect(&m_follower, &RunFollower::restarted, m_status, &StatusStrip::clear);
    connect(&m_follower, &RunFollower::eventsReady, this, &Workbench::take);
    connect(&m_follower, &RunFollower::infoChanged, this, &Workbench::takeInfo);
    connect(&m_follower, &RunFollower::failed, this, &Workbench::showProblem);

    connect(&m_controller, &TrainController::eventsReady, this, &Workbench::takeFromTrainer);
    connect(&m_controller, &TrainController::progressed, m_status, &StatusStrip::showProgress);
    connect(&m_controller, &TrainController::failed, this, [this](const Problem& problem) {
        showProblem(problem);
        if (!m_resuming) m_editor->showProblem(problem);
    });
    connect(&m_controller, &TrainController::runningChanged, this, [this](bool running) {
        if (!running) m_status->take({});  // puts back what "Preparing" had covered
        updateActions();
        emit trainingChanged(running);
    });
    updateActions();
}

Workbench::~Workbench() {
    QSettings settings;
    for (const auto* splitter : m_splitters)
        if (!splitter->sizes().contains(0)) settings.setValue(splitter->objectName(), splitter->saveState());
}

void Workbench::makeActions() {
    const auto make = [&](const char* name, const QString& text, QStyle::StandardPixmap icon, const QKeySequence& key,
                          void (Workbench::*act)()) {
        auto* action = new QAction(style()->standardIcon(icon), text, this);
        action->setObjectName(name);
        action->setShortcut(key);
        connect(action, &QAction::triggered, this, act);
        return action;
    };
    m_train = make("train", tr("&Train"), QStyle::SP_MediaPlay, Qt::CTRL | Qt::Key_Return, &Workbench::train);
    m_resume = make("resume", tr("&Resume"), QStyle::SP_MediaSeekForward, Qt::CTRL | Qt::Key_R, &Workbench::resume);
    m_stop = make("stop", tr("&Stop"), QStyle::SP_MediaStop, Qt::CTRL | Qt::Key_Period, &Workbench::stop);
    m_resume->setToolTip(tr("Go on with the run that is shown, under its own settings"));
    m_stop->setToolTip(tr("Save the checkpoint named last, and stop"));
}

void Workbench::makeLayout() {
    const int unit = fontMetrics().height();
    const auto split = [&](const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second,
                           const QList<int>& sizes) {
        auto* splitter = new QSplitter(orientation);
        splitter->setObjectName(name);
        splitter->setChildrenCollapsible(false);
        splitter->setHandleWidth(unit * 2 / 3);
        splitter->addWidget(first);
        splitter->addWidget(second);
        splitter->setStretchFactor(sizes[0] > sizes[1] ? 0 : 1, 1);
        splitter->setSizes(sizes);
        splitter->restoreState(QSettings().value(name).toByteArray());
        m_splitters.append(splitter);
        return splitter;
    };
    auto* top = new QHBoxLayout;
    for (auto* action : runActions()) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setObjectName(action->objectName() + "Button");
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setMinimumSize(unit * 6, unit * 2);
        top->addWidget(button);
    }
    top->addSpacing(unit);
    top->addWidget(m_status, 1);

    auto* bottom = split("bottomSplit", Qt::Horizontal, m_checkpoints, m_try, {unit * 46, unit * 19});
    auto* run = split("runSplit", Qt::Vertical, m_curves, bottom, {unit * 34, unit * 14});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(unit * 2 / 3);
    layout->addLayout(top);
    layout->addWidget(split("mainSplit", Qt::Horizontal, m_editor, run, {unit * 22, unit * 66}), 1);
}

void Workbench::open(const Subject& subject) {
    m_document.open(subject.config);
    m_runsFolder = subject.runsFolder;
    m_train->setToolTip(plainToolTip(tr("Start a new run with these settings, in %1").arg(toQt(m_runsFolder))));
    showRun(subject.run);
    if (!subject.run.empty()) m_follower.follow(subject.run);
    if (!subject.checkpoints.empty()) m_checkpoints->setFolder(subject.checkpoints);
    if (!subject.model.empty()) m_try->load(subject.model);
}

void Workbench::showRun(const std::filesystem::path& run) {
    m_follower.stop();
    m_run = run;
    m_runStatus.reset();
    m_status->clear();
    m_curves->clear();
    m_try->unload();
    m_checkpoints->setFolder(run);
    if (!run.empty()) rememberWork(toQt(run));
    updateActions();
}

bool Workbench::commitEdits() { return m_editor->commit(); }

void Workbench::train() {
    if (!commitEdits()) return;
    m_banner.hide();
    m_follower.stop();
    m_resuming = false;
    m_trainedText = m_document.source().text;
    m_controller.train({.config = m_document.config(), .parent = m_runsFolder});
}

void Workbench::resume() {
    ResumedRun request{.folder = m_run};
    if (m_runStatus == RunStatus::Finished) {
        bool accepted = false;
        request.moreEpochs = QInputDialog::getInt(this, tr("Train Further"), tr("This run is finished. Epochs to add:"),
                                                  1, 1, 1'000'000, 1, &accepted);
        if (!accepted) return;
    }
    m_banner.hide();
    m_resuming = true;
    m_follower.follow(m_run);  // the history is cut back on disk, so the curves come from there
    m_controller.resume(request);
}

void Workbench::stop() {
    m_controller.stop();
    updateActions();
}

void Workbench::takeFromTrainer(const std::vector<Event>& events) {
    for (const auto& event : events) {
        if (const auto* message = std::get_if<MessageEvent>(&event); message && message->isWarning)
            m_banner.addWarning(toQt(message->text));
        const auto* status = std::get_if<StatusEvent>(&event);
        if (!status || m_resuming) continue;
        if (status->status == RunStatus::Running) {
            showRun(status->folder);
            if (m_document.source().text == m_trainedText) m_document.markKept();
        }
        m_runStatus = status->status;
    }
    if (!m_resuming) take(events);
}

void Workbench::take(const std::vector<Event>& events) {
    m_status->take(events);
    m_curves->take(events);
    if (std::ranges::any_of(events, [](const Event& event) { return std::holds_alternative<CheckpointEvent>(event); }))
        m_checkpoints->refresh();
}

void Workbench::takeInfo(const RunInfo& info) {
    const bool isNews = std::exchange(m_runStatus, info.status) != info.status;
    m_status->setStatus(info.status);
    if (isNews && info.status == RunStatus::Failed && !training()) m_banner.showError(toQt(info.error));
    updateActions();
}

void Workbench::showProblem(const Problem& problem) {
    const bool inDocument = problem.file == m_document.source().file;
    m_banner.showError(toQt(inDocument ? Problem{.cause = problem.cause, .remedy = problem.remedy} : problem));
}

void Workbench::updateActions() {
    m_train->setEnabled(!training());
    m_resume->setEnabled(!training() && m_runStatus && m_runStatus != RunStatus::Running);
    m_resume->setText(m_runStatus == RunStatus::Finished ? tr("Train &Further…") : tr("&Resume"));
    m_stop->setEnabled(training() && !m_controller.stopping());
}

}
