#include "ui/pages/runs/runs_page.h"

#include "core/store/comparison.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/shared/dashboard.h"
#include "ui/services/navigator.h"
#include "ui/services/workspace_watcher.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostCompared = 50;

}

RunsPage::RunsPage(const Services& services)
    : m_services(services), m_folder(shrinkable(makeLabel({}, Tone::Muted))), m_filter(new QLineEdit),
      m_table(new RunTable("runs", {services.trainer, services.editor, services.exporter, services.navigator})),
      m_new(makeAction(this, {"newRun", tr("New Experiment…")},
                       [this] { emit m_services.navigator.newExperimentWanted(); })),
      m_dashboard(new Dashboard("comparedCurves", services.exporter)),
      m_differences(new TableOf<std::string>("differences", tr("Differences"))), m_tabs(new QTabWidget) {
    auto* choose = makeAction(
        this, {"chooseWorkspace", tr("Folder…"), tr("List another folder, and put new runs there"), {}, "folder"},
        [this] {
            const auto folder = QFileDialog::getExistingDirectory(this, tr("Choose a Folder for Runs"),
                                                                  toQt(m_services.workspace.folder()));
            if (!folder.isEmpty()) emit workspaceChosen(toPath(folder));
        });
    makeAction(this, {"find", tr("Filter"), {}, QKeySequence::Find},
               [this] { m_filter->setFocus(Qt::ShortcutFocusReason); });
    m_folder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_filter->setObjectName("filter");
    m_filter->setPlaceholderText(tr("Filter"));
    m_filter->setAccessibleName(tr("Filter by name, status, tag, note or setting"));
    m_filter->setToolTip(m_filter->accessibleName());
    m_filter->setClearButtonEnabled(true);
    m_dashboard->setContentsMargins(0, fontMetrics().height() / 3, 0, 0);
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_dashboard, tr("Curves"));
    m_tabs->addTab(m_differences, tr("Differences"));
    setFocusProxy(m_table);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(
        rowOf(QList<QWidget*>{makeLabel(tr("Runs"), Tone::PageTitle), m_folder, buttonFor(choose), m_filter} +
                  m_table->makeButtons(),
              m_folder));
    layout->addWidget(makeSplitter("runsSplit", Qt::Vertical, m_table, m_tabs, 30), 1);

    connect(m_filter, &QLineEdit::textChanged, m_table, &DataTable::setFilter);
    connect(m_table, &DataTable::picked, this, &RunsPage::followSelection);
    connect(&services.workspace, &WorkspaceWatcher::changed, this, [this] {
        if (isVisible()) showListing();
    });
    connect(&m_follower, &RunFollower::changed, this, &RunsPage::showComparison);
    showComparison();
}

void RunsPage::compare(const QStringList& runs) {
    m_filter->clear();
    m_table->selectKeys(runs);
}

void RunsPage::showListing() {
    const auto listing = m_services.workspace.listing();
    m_folder->setText(shownPath(m_services.workspace.folder()));
    m_table->setEmptyState(listing ? tr("No runs in this folder yet.") : tr("Reading the folder…"), m_new);
    m_table->present(listing ? std::shared_ptr<const Runs>(listing, &listing->runs) : std::make_shared<Runs>(),
                     listing ? listing->differingSettings : Strings(), RunTable::Order::Newest);
}

void RunsPage::followSelection() {
    std::vector<std::filesystem::path> folders;
    for (const auto& run : m_table->selection()) folders.insert(folders.begin(), run->folder);  // the oldest first
    if (folders.size() > mostCompared) folders.clear();
    m_follower.follow(folders);
}

void RunsPage::showComparison() {
    auto plotted = m_follower.runs();
    const auto runs = std::make_shared<Runs>();
    TableOf<std::string>::Columns columns{{tr("Setting"), [](const std::string& key) { return textCell(key); }}};
    for (auto& run : plotted) {
        if (plotted.size() > 1) run.colour = colourOf(run.summary.folder);
        columns.push_back(
            {toQt(run.summary.title()), [runs, index = runs->size(), colour = run.colour](const std::string& key) {
                 auto cell = textCell(settingText(runs->at(index), key));
                 cell.colour = colour;
                 return cell;
             }});
        runs->push_back(run.summary);
    }
    const auto selected = static_cast<std::size_t>(m_table->selectedKeys().size());
    const auto hint = selected > mostCompared ? tr("Select at most %L1 runs to compare them.").arg(mostCompared)
                                              : tr("Select runs to compare them. Ctrl or Shift adds more.");
    m_differences->setEmptyState(runs->size() > 1 ? tr("These runs have the same settings.") : hint);
    m_differences->setWideColumn(static_cast<int>(runs->size()));
    m_differences->setRows(differingSettings(*runs), columns, [](const std::string& key) { return toQt(key); });
    m_dashboard->setEmptyText(selected > 0 && selected <= mostCompared ? tr("Reading the curves…") : hint);
    m_dashboard->present(std::move(plotted));
}

int RunsPage::colourOf(const std::filesystem::path& run) {
    return m_colours.try_emplace(run, static_cast<int>(m_colours.size())).first->second;
}

void RunsPage::showEvent(QShowEvent* /*event*/) {
    showListing();
    m_services.workspace.setWatched(true);
    m_follower.setActive(true);
}

void RunsPage::hideEvent(QHideEvent* /*event*/) {
    m_services.workspace.setWatched(false);
    m_follower.setActive(false);
}

}
