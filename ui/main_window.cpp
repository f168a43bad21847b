#include "ui/main_window.h"

#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/tasks/reading_choices.h"
#include "ui/about.h"
#include "ui/common/banner.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/help/manual_window.h"
#include "ui/pages/data/data_page.h"
#include "ui/pages/data/label_panel.h"
#include "ui/pages/experiment/experiment_page.h"
#include "ui/pages/model/model_page.h"
#include "ui/pages/queue/queue_page.h"
#include "ui/pages/run/run_page.h"
#include "ui/pages/runs/runs_page.h"
#include "ui/pages/start/start_page.h"
#include "ui/services/dialogs.h"
#include "ui/services/import_dialog.h"
#include "ui/services/reading_editor.h"
#include "ui/services/recent_work.h"
#include "ui/tasks/registry.h"
#include "ui/training_bar.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QToolBar>

namespace trainyard::ui {

namespace fs = std::filesystem;

MainWindow::MainWindow()
    : m_banner(new Banner), m_pages(new QStackedWidget), m_pageActions(new QActionGroup(this)), m_start(new StartPage),
      m_experiment(new ExperimentPage({m_trainer, m_workspace, m_editor, m_navigator, m_notifier})),
      m_data(new DataPage({m_dataSession, m_trainer, m_exporter, m_navigator, m_notifier})),
      m_run(new RunPage({m_trainer, m_editor, m_exporter, m_navigator, m_notifier})),
      m_runs(new RunsPage({m_trainer, m_workspace, m_editor, m_exporter, m_navigator})),
      m_queue(new QueuePage({m_trainer, m_workspace, m_editor, m_exporter, m_navigator})),
      m_model(new ModelPage({m_workspace, m_exporter, m_notifier})), m_trainingBar(new TrainingBar(m_trainer)) {
    m_banner->setObjectName("banner");
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->addWidget(m_banner);
    layout->addWidget(m_pages, 1);
    layout->addWidget(m_trainingBar);
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    makePages();
    makeMenus();
    connectPages();
    connectData();
    connectServices();
    connectCuration();

    m_workspace.setFolder(usualWorkspace());
    m_experiment->document().open(untitledConfig());
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() * 0.95));
    showPage(m_start);
}

MainWindow::~MainWindow() {
    delete centralWidget();  // the pages use the services, so they are destroyed first
}

void MainWindow::makePages() {
    auto* bar = new QToolBar(tr("Pages"));
    bar->setMovable(false);
    bar->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    addToolBar(Qt::LeftToolBarArea, bar);
    const auto add = [&](QWidget* page, const QString& icon, const QString& title) {
        const int index = m_pages->addWidget(page);
        auto* action =
            makeAction(this, {.text = title, .key = Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + index), .icon = icon},
                       [this, page] { showPage(page); });
        action->setCheckable(true);
        action->setIconVisibleInMenu(false);
        m_pageActions->addAction(action);
        bar->addAction(action);
        page->setObjectName(icon + "Page");
        auto* button = bar->widgetForAction(action);
        button->setObjectName(icon + "PageButton");
        button->setMinimumSize(fontMetrics().height() * 6, fontMetrics().height() * 15 / 4);
    };
    add(m_start, "start", tr("Start"));
    add(m_experiment, "experiment", tr("Setup"));
    add(m_data, "data", tr("Data"));
    add(m_run, "run", tr("Training"));
    add(m_runs, "runs", tr("Results"));
    add(m_queue, "queue", tr("Queue"));
    add(m_model, "model", tr("Model"));
}

void MainWindow::makeMenus() {
    auto* file = menuBar()->addMenu(tr("&File"));
    file->addAction(tr("&New from Data File…"), QKeySequence::New, this, &MainWindow::chooseDataFile);
    file->addAction(tr("&Open Configuration…"), QKeySequence::Open, this, &MainWindow::chooseConfig);
    file->addAction(tr("Open &Folder…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this, &MainWindow::chooseFolder);
    for (const auto& example : exampleChoices())
        file->addAction(example.menuText, this, [this, name = example.name] { openExample(name); });
    file->addSeparator();
    file->addActions(m_experiment->fileActions());
    file->addSeparator();
    file->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
    m_editMenu = menuBar()->addMenu(tr("&Edit"));

    auto* view = menuBar()->addMenu(tr("&View"));
    view->addActions(m_pageActions->actions());
    view->addSeparator();
    addThemes(*view->addMenu(tr("&Colours")));

    auto* run = menuBar()->addMenu(tr("&Run"));
    run->addActions(m_experiment->trainingActions());
    run->addSeparator();
    run->addActions(m_trainingBar->trainingActions());
    run->addAction(m_run->resumeAction());
    run->addSeparator();
    run->addMenu(tr("&Federation"))->addActions(m_experiment->federationActions());
    addHelp(*menuBar()->addMenu(tr("&Help")));
}

void MainWindow::addHelp(QMenu& menu) {
    const auto show = [this](const QString& place) { ManualWindow::showFor(*this, place); };
    menu.addAction(makeAction(this, {"manual", tr("&Manual")}, [show] { show({}); }));
    // Each page has a section of its name.
    menu.addAction(makeAction(this, {"pageHelp", tr("Help on This &Page"), {}, Qt::Key_F1}, [this, show] {
        show("docs/window.md#" + m_pageActions->checkedAction()->text().toLower());
    }));
    menu.addAction(makeAction(this, {"keysHelp", tr("&Keys")}, [show] { show("docs/window.md#keys"); }));
    menu.addSeparator();
    menu.addAction(tr("&About Trainyard"), this, [this] { showAbout(this); });
}

void MainWindow::addThemes(QMenu& menu) {
    auto* group = new QActionGroup(this);
    for (const auto& [theme, title] :
         {std::pair(Theme::System, tr("As the &System")), {Theme::Light, tr("&Light")}, {Theme::Dark, tr("&Dark")}}) {
        auto* action = group->addAction(menu.addAction(title, this, [theme] { applyTheme(theme); }));
        action->setCheckable(true);
        action->setChecked(theme == savedTheme());
    }
}

void MainWindow::connectPages() {
    connect(m_start, &StartPage::exampleChosen, this, &MainWindow::openExample);
    connect(m_start, &StartPage::manualWanted, this, [this] { ManualWindow::showFor(*this, {}); });
    connect(m_start, &StartPage::dataFileWanted, this, &MainWindow::chooseDataFile);
    connect(m_start, &StartPage::configWanted, this, &MainWindow::chooseConfig);
    connect(m_start, &StartPage::folderWanted, this, &MainWindow::chooseFolder);
    connect(m_start, &StartPage::pathChosen, this, &MainWindow::open);
    connect(m_runs, &RunsPage::workspaceChosen, this,
            [this](const fs::path& folder) { showTarget({OpenTarget::Kind::Workspace, folder, folder}, {}); });
    connect(&m_background, &Background::failed, this, &MainWindow::showProblem);
    for (const auto signal : {&ConfigDocument::changed, &ConfigDocument::saved})
        connect(&m_experiment->document(), signal, this, &MainWindow::refreshTitle);
}

void MainWindow::connectData() {
    connect(m_experiment, &ExperimentPage::configChanged, &m_dataSession, &DataSession::setConfig);
    for (const auto signal : {&DataSession::corrected, &DataSession::replaced})
        connect(&m_dataSession, signal, m_experiment, &ExperimentPage::updatePreview);
    connect(&m_navigator, &Navigator::duplicatesWanted, this, [this] {
        showPage(m_data);
        m_data->showDuplicates();
    });
}

void MainWindow::connectServices() {
    connect(&m_trainer, &TrainController::failed, &m_notifier, &Notifier::failed);
    connect(&m_trainer, &TrainController::warned, &m_notifier, &Notifier::warned);
    connect(&m_trainer, &TrainController::changed, &m_workspace, &WorkspaceWatcher::refresh);
    connect(&m_workspace, &WorkspaceWatcher::warned, &m_notifier, &Notifier::warned);

    connect(&m_notifier, &Notifier::failed, this, &MainWindow::showProblem);
    connect(&m_notifier, &Notifier::warned, m_banner, &Banner::addWarning);
    connect(&m_notifier, &Notifier::noticed, m_banner, &Banner::showNotice);
    connect(m_banner, &Banner::fieldWanted, &m_navigator, &Navigator::fieldWanted);
    new ReadingEditor(this, m_experiment->document(), m_navigator, m_notifier);
    connect(&m_navigator, &Navigator::openWanted, this, &MainWindow::open);
    connect(&m_navigator, &Navigator::newExperimentWanted, this, &MainWindow::chooseDataFile);
    connect(&m_navigator, &Navigator::fieldWanted, this, [this](const std::string& key) {
        showPage(m_experiment);
        m_experiment->showField(key);
    });
    connect(&m_navigator, &Navigator::queueWanted, this, [this] { showPage(m_queue); });
    connect(&m_navigator, &Navigator::comparisonWanted, this, [this](const QStringList& runs) {
        showPage(m_runs);
        m_runs->compare(runs);
    });
    connect(&m_navigator, &Navigator::modelWanted, this,
            [this](const fs::path& model, const fs::path& data, const fs::path& run) {
                m_model->load(model, data, run);
                showPage(m_model);
            });
    connect(&m_navigator, &Navigator::cloneWanted, this, [this](const fs::path& run, const fs::path& weights) {
        run.empty() ? startFrom(weights) : openFound([run] { return openTargetAt(run / "config.yaml"); }, weights);
    });
    connect(&m_navigator, &Navigator::changedCloneWanted, this,
            [this](const fs::path& run, const std::map<std::string, std::string>& changes) {
                openFound([run, changes] { return cloneTarget(run, changes); });
            });
    connect(&m_workspace, &WorkspaceWatcher::changed, this, &MainWindow::mentionWaitingRuns);

    connect(&m_trainer, &TrainController::preparing, this, [this](const fs::path& run) {
        m_startingNewRun = run.empty();
        showPage(m_run);
    });
    connect(&m_trainer, &TrainController::began, this, [this](const fs::path& run) {
        m_startingNewRun = false;
        rememberWork(toQt(m_trainer.worksOnQueue() ? run.parent_path() : run));
    });
    connect(&m_trainer, &TrainController::changed, this, [this] {
        if (m_trainer.running()) return;
        m_startingNewRun = false;
        if (m_closing) close();
    });
}

void MainWindow::connectCuration() {
    connect(m_model, &ModelPage::reviewWanted, &m_navigator, &Navigator::reviewWanted);
    connect(&m_navigator, &Navigator::reviewWanted, this, [this](const fs::path& run) {
        m_background.cancel();
        m_background.run(
            [run](const Watcher&) {
                auto target = cloneTarget(run, {});
                return std::pair(target, parseConfig(target.config.text, target.config.file).data.train);
            },
            [this](const auto& found) { showReview(found.first, found.second); });
    });
    connect(&m_navigator, &Navigator::labellingWanted, this, &MainWindow::showUnlabelledFile);
    connect(&m_navigator, &Navigator::experimentWanted, this, [this](const fs::path& data, const std::string& yaml) {
        showExperiment({.path = data, .config = {yaml, fs::path(data).replace_extension(".yaml"), false, data}}, {});
    });
    connect(&m_navigator, &Navigator::trainingWanted, this, [this] {
        showPage(m_experiment);
        m_experiment->trainingActions().front()->trigger();
    });
}

void MainWindow::chooseDataFile() { open(askForData(this, tr("Train on a Data File"))); }

void MainWindow::chooseConfig() {
    open(askForPath(this, {.title = tr("Open a Configuration"),
                           .filters = {tr("YAML or ERNIE-kit JSON (*.yaml *.yml *.json)"), tr("All files (*)")}}));
}

void MainWindow::chooseFolder() { open(askForFolder(this, tr("Open Runs, Checkpoints or a Model"))); }

void MainWindow::open(const fs::path& path) {
    if (!path.empty()) openFound([path] { return openTargetAt(path); });
}

void MainWindow::openExample(const std::string& name) {
    openFound([name] { return exampleTarget(name); });
}

void MainWindow::openFound(const std::function<OpenTarget()>& find, const fs::path& weights) {
    m_background.cancel();
    m_background.run([find](const Watcher&) { return find(); },
                     [this, weights](const OpenTarget& target) { showTarget(target, weights); });
}

void MainWindow::showTarget(const OpenTarget& target, const fs::path& weights) {
    if (target.kind == OpenTarget::Kind::Experiment) {
        showExperiment(target, weights);
        return;
    }
    if (target.kind == OpenTarget::Kind::Import) {
        if (const auto imported = askHowToRead(this, {target.path}))
            openFound([imported] { return importedTarget(*imported); }, weights);
        return;
    }
    rememberWork(toQt(target.path));
    if (!target.workspace.empty()) m_workspace.setFolder(target.workspace);
    if (target.kind == OpenTarget::Kind::Workspace) setUsualWorkspace(target.path);
    if (target.kind == OpenTarget::Kind::Run) m_run->showRun(target.path);
    if (target.kind == OpenTarget::Kind::Checkpoints) m_run->showCheckpoints(target.path);
    if (target.kind == OpenTarget::Kind::Model)
        emit m_navigator.modelWanted(target.path, {}, {});
    else
        showPage(target.kind == OpenTarget::Kind::Workspace ? static_cast<QWidget*>(m_runs) : m_run);
}

void MainWindow::showExperiment(const OpenTarget& target, const fs::path& weights) {
    auto& document = m_experiment->document();
    const bool isBeingEdited = document.source().origin == target.path && document.modified();
    if (!isBeingEdited && !m_experiment->leave([this, target, weights] { showExperiment(target, weights); })) return;
    m_workspace.setFolder(target.workspace.empty() ? usualWorkspace() : target.workspace);
    showPage(m_experiment);
    if (!isBeingEdited) document.open(target.config);
    if (!isBeingEdited && target.unsavedText) {
        document.setText(*target.unsavedText);
        m_banner->showNotice(tr("Your unsaved edits are back. Undo takes them away."));
    }
    for (const auto& warning : target.warnings) m_banner->addWarning(toQt(warning));
    if (target.config.ownsFile || target.config.file != target.path) rememberWork(toQt(target.path));
    if (!weights.empty()) startFrom(weights);
    if (target.lacksLabels) emit m_navigator.labellingWanted();
}

// The configuration that is open stays, if it is of the same data.
void MainWindow::showReview(const OpenTarget& ofRun, const fs::path& trainingFile) {
    if (m_experiment->document().config().data.train != trainingFile) {
        if (!m_experiment->leave([this, ofRun, trainingFile] { showReview(ofRun, trainingFile); })) return;
        showExperiment(ofRun, {});
    }
    showPage(m_data);
    m_data->showReview();
}

// Such a file cannot be trained on, so only the choice of model stays on the Setup page.
void MainWindow::showUnlabelledFile() {
    const auto config = m_experiment->document().config();
    if (!m_experiment->leave([this] { showUnlabelledFile(); })) return;
    auto source = untitledConfig();
    if (config.given("model.base")) source.text = withSetting(source.text, "model.base", yamlText(config.model.base));
    m_experiment->document().open(source);
    showPage(m_data);
    m_data->showLabel();
    m_data->labelPanel().offerFile(config.data.train, assignmentsOf(choicesIn(config)));
}

void MainWindow::startFrom(const fs::path& weights) {
    showPage(m_experiment);
    if (const auto problem = m_experiment->document().setField(fieldFor("model.base"), weights.string()))
        showProblem(*problem);
}

void MainWindow::showPage(QWidget* page) {
    m_banner->hide();
    m_pages->setCurrentWidget(page);
    m_pageActions->actions().at(m_pages->currentIndex())->setChecked(true);
    m_editMenu->clear();
    m_editMenu->addActions(page == m_data ? m_data->editActions() : m_experiment->editActions());
    if (page->focusProxy()) page->setFocus();
    refreshTitle();
}

void MainWindow::showProblem(const Problem& problem) {
    // A new run that could not begin needs its settings changed, so go back to them.
    if (std::exchange(m_startingNewRun, false)) showPage(m_experiment);
    const auto& file = m_experiment->document().source().file;
    // Elsewhere it may be about another run's settings or another file, which no field on Setup would mend.
    if (m_experiment->isVisible() || problem.file == file)
        m_banner->showProblem(problem, problem.key.empty() ? fs::path() : file);
    else
        m_banner->showError(toQt(problem));
}

void MainWindow::mentionWaitingRuns() {
    const auto listing = m_workspace.listing();
    if (!listing || std::exchange(m_mentionedQueue, listing->folder) == listing->folder) return;
    if (std::ranges::count(listing->queue, "", &QueuedRun::error) > 0 && !listing->queueIsBeingWorkedOn &&
        !m_trainer.running())
        m_banner->showNotice(tr("Runs are waiting in the queue. Start Queue, on the Queue page, goes on with them."));
}

void MainWindow::refreshTitle() {
    const auto& document = m_experiment->document();
    const bool named = document.source().ownsFile || !document.config().data.train.empty();
    const auto name =
        document.source().ownsFile ? document.source().file.filename().string() : document.config().runName();
    setWindowTitle((named ? toQt(name) : tr("Trainyard")) + "[*]");
    setWindowModified(document.modified());
}

void MainWindow::shutDown() {
    m_closing = true;
    close();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->ignore();
    if (!m_closing) {
        if (!m_experiment->leave([this] { close(); })) return;
        const auto detail = tr("The run is saved first, and can be resumed from where it stops. The queue is kept.");
        if (m_trainer.running() &&
            ask(this, tr("Stop training and quit?"), detail, {tr("Stop and Quit")}, tr("Keep Training")) != 0)
            return;
        if (m_exporter.isWriting() &&
            ask(this, tr("Quit before the file is written?"),
                tr("An export or predictions that are under way are lost."), {tr("Quit")}, tr("Wait")) != 0)
            return;
        if (m_model->isServing() &&
            ask(this, tr("Stop serving and quit?"), tr("Programs that use the model will get no more answers."),
                {tr("Stop and Quit")}, tr("Keep Serving")) != 0)
            return;
    }
    m_closing = m_trainer.running();
    if (m_closing) {
        m_trainer.stop();  // the window closes when that is done
        return;
    }
    QSettings().setValue("geometry", saveGeometry());
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const auto urls = event->mimeData()->urls();
    if (urls.size() == 1 && urls.front().isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) { open(fromFileUrl(event->mimeData()->urls().value(0))); }

}
