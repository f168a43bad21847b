#include "ui/main_window.h"

#include "core/base/files.h"
#include "core/base/version.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/recent_work.h"
#include "ui/start_page.h"
#include "ui/subjects.h"

#include <QCloseEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace trainyard::ui {

MainWindow::MainWindow()
    : m_banner(new Banner), m_pages(new QStackedWidget), m_start(new StartPage), m_workbench(new Workbench(*m_banner)) {
    m_pages->addWidget(m_start);
    m_pages->addWidget(m_workbench);
    auto* centre = new QWidget;
    auto* layout = new QVBoxLayout(centre);
    layout->addWidget(m_banner);
    layout->addWidget(m_pages, 1);
    setCentralWidget(centre);
    setAcceptDrops(true);
    makeMenus();

    connect(m_start, &StartPage::exampleChosen, this, &MainWindow::openExample);
    connect(m_start, &StartPage::dataFileWanted, this, &MainWindow::chooseDataFile);
    connect(m_start, &StartPage::configWanted, this, &MainWindow::chooseConfig);
    connect(m_start, &StartPage::runWanted, this, &MainWindow::chooseRun);
    connect(m_start, &StartPage::pathChosen, this, &MainWindow::open);
    connect(&m_background, &Background::failed, this,
            [this](const Problem& problem) { m_banner->showError(toQt(problem)); });
    connect(&m_workbench->document(), &ConfigDocument::changed, this, &MainWindow::refresh);
    connect(m_workbench, &Workbench::trainingChanged, this, [this](bool training) {
        refresh();
        if (m_closing && !training) close();
    });

    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() * 0.95));
    showStartPage();
}

void MainWindow::makeMenus() {
    auto* file = menuBar()->addMenu(tr("&File"));
    m_openActions = {file->addAction(tr("Start &Page"), Qt::ALT | Qt::Key_Home, this,
                                     [this] {
                                         if (leaveDocument()) showStartPage();
                                     }),
                     file->addAction(tr("&New from Data File…"), QKeySequence::New, this, &MainWindow::chooseDataFile),
                     file->addAction(tr("&Open Configuration…"), QKeySequence::Open, this, &MainWindow::chooseConfig),
                     file->addAction(tr("Open &Run…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this, &MainWindow::chooseRun),
                     file->addAction(tr("Open &Example"), this, &MainWindow::openExample)};
    file->addSeparator();
    m_saveActions = {
        file->addAction(tr("&Save Configuration"), QKeySequence::Save, this, [this] { save(false); }),
        file->addAction(tr("Save Configuration &As…"), QKeySequence::SaveAs, this, [this] { save(true); })};
    m_saveActions.front()->setObjectName("save");
    file->addSeparator();
    file->addAction(tr("&Quit"), QKeySequence::Quit, this, &QWidget::close);

    auto* run = menuBar()->addMenu(tr("R&un"));
    run->addActions(m_workbench->runActions());
    connect(m_pages, &QStackedWidget::currentChanged, run,
            [this, run] { run->setEnabled(m_pages->currentWidget() == m_workbench); });
    run->setEnabled(false);

    menuBar()->addMenu(tr("&Help"))->addAction(tr("&About Trainyard"), this, [this] {
        QMessageBox::about(this, tr("About Trainyard"),
                           tr("Trainyard %1\n\nFine-tunes text models on your own data.\nFree software under the GNU "
                              "General Public License, version 3 or later.")
                               .arg(version()));
    });
}

void MainWindow::chooseDataFile() {
    openChosen(
        QFileDialog::getOpenFileName(this, tr("Train on a Data File"), {},
                                     tr("Data (*.csv *.tsv *.txt *.jsonl *.ndjson *.parquet *.gz);;All files (*)")));
}

void MainWindow::chooseConfig() {
    openChosen(
        QFileDialog::getOpenFileName(this, tr("Open a Configuration"), {}, tr("YAML (*.yaml *.yml);;All files (*)")));
}

void MainWindow::chooseRun() { openChosen(QFileDialog::getExistingDirectory(this, tr("Open a Run"))); }

void MainWindow::openChosen(const QString& path) {
    if (!path.isEmpty()) open(toPath(path));
}

void MainWindow::open(const std::filesystem::path& path) {
    m_background.cancel();
    m_background.run([path](const Watcher&) { return subjectAt(path); },
                     [this, path](const std::optional<Workbench::Subject>& subject) {
                         if (subject) {
                             showSubject(*subject);
                         } else if (leaveDocument()) {
                             showStartPage();
                             m_start->showRunsIn(resolvePath(path));
                         }
                     });
}

void MainWindow::openExample() {
    m_background.run([](const Watcher&) { return exampleSubject(); },
                     [this](const Workbench::Subject& subject) { showSubject(subject); });
}

void MainWindow::showSubject(const Workbench::Subject& subject) {
    if (m_workbench->training() || !leaveDocument()) return;
    m_banner->hide();
    m_pages->setCurrentWidget(m_workbench);
    m_workbench->open(subject);
    if (subject.config.ownsFile) rememberWork(toQt(subject.config.file));
}

void MainWindow::showStartPage() {
    m_banner->hide();
    m_pages->setCurrentWidget(m_start);
    m_workbench->open({});
    m_start->showRecent();
}

bool MainWindow::leaveDocument() {
    m_workbench->commitEdits();
    if (!m_workbench->document().modified()) return true;
    const int choice = ask(this, tr("Save the changes to this configuration?"), tr("Otherwise they are lost."),
                           {tr("Save"), tr("Discard")}, tr("Cancel"));
    return choice == 0 ? save(false) : choice == 1;
}

bool MainWindow::save(bool underNewName) {
    auto& document = m_workbench->document();
    if (!m_workbench->commitEdits() && !document.problem()) return false;  // half-written YAML may be saved
    auto file = document.source().file;
    if (underNewName || !document.source().ownsFile) {
        const auto suggested =
            isRunFolder(file.parent_path()) ? std::filesystem::path(file.parent_path().string() + ".yaml") : file;
        file = toPath(QFileDialog::getSaveFileName(this, tr("Save the Configuration"), toQt(suggested),
                                                   tr("YAML (*.yaml *.yml)")));
        if (file.empty()) return false;
    }
    try {
        // Written here and now: it is small, and closing has to know that it worked.
        const auto text = document.textFor(file);
        replaceFile(file, text);
        document.open({text, file, true});
        rememberWork(toQt(file));
        return true;
    } catch (const std::exception& error) {
        m_banner->showError(toQt(problemOf(error)));
        return false;
    }
}

void MainWindow::refresh() {
    const auto& document = m_workbench->document();
    const bool editing = m_pages->currentWidget() == m_workbench;
    const auto name =
        document.source().ownsFile ? toQt(document.source().file.filename()) : toQt(document.config().name);
    setWindowTitle(editing ? (name.isEmpty() ? tr("Untitled") : name) + "[*]" : QString());
    setWindowModified(editing && document.modified());
    for (auto* action : m_openActions) action->setEnabled(!m_workbench->training());
    for (auto* action : m_saveActions) action->setEnabled(editing);
}

void MainWindow::shutDown() {
    m_closing = true;
    close();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->ignore();
    if (!m_closing) {
        if (m_workbench->training() && ask(this, tr("Stop training and quit?"),
                                           tr("The run is saved first, and can be resumed from where it stops."),
                                           {tr("Stop and Quit")}, tr("Keep Training")) != 0)
            return;
        m_closing = leaveDocument();
        if (!m_closing) return;
    }
    if (m_workbench->training()) {
        m_workbench->stop();  // the window closes when that is done
        return;
    }
    QSettings().setValue("geometry", saveGeometry());
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const auto urls = event->mimeData()->urls();
    if (urls.size() == 1 && urls.front().isLocalFile() && !m_workbench->training()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) { openChosen(event->mimeData()->urls().value(0).toLocalFile()); }

}
