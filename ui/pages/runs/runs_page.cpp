#include "ui/pages/runs/runs_page.h"

#include "core/store/comparison.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/runs/comparison_panel.h"
#include "ui/pages/shared/dashboard.h"
#include "ui/pages/shared/repeats_table.h"
#include "ui/services/navigator.h"
#include "ui/services/workspace_watcher.h"

#include <QLineEdit>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

#include <ranges>
#include <set>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostCompared = 50;
constexpr int seriesColourCount = 10;

}

RunsPage::RunsPage(const Services& services)
    : m_services(services), m_folder(shrinkable(makeLabel({}, Tone::Muted))), m_filter(new QLineEdit),
      m_table(new RunTable("runs", {services.trainer, services.editor, services.exporter, services.navigator})),
      m_new(makeAction(this, {"newRun", tr("Open a Data File…")},
                       [this] { emit m_services.navigator.newExperimentWanted(); })),
      m_compare(makeAction(this,
                           {"compareRuns", tr("Compare"),
                            tr("See which of two runs is better. With one selected, it takes the run before it"),
                            Qt::CTRL | Qt::Key_B},
                           [this] { compareSelected(); })),
      m_dashboard(new Dashboard("comparedCurves", services.exporter)),
      m_comparison(new ComparisonPanel(services.exporter, m_compare)), m_repeats(new RepeatsTable("repeats")),
      m_differences(new TableOf<std::string>("differences", tr("Differences"))), m_tabs(new QTabWidget) {
    auto* choose = makeAction(
        this, {"chooseWorkspace", tr("Folder…"), tr("List another folder, and put new runs there"), {}, "folder"},
        [this] {
            const auto folder = askForFolder(this, tr("Choose a Folder for Runs"), m_services.workspace.folder());
            if (!folder.empty()) emit workspaceChosen(folder);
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
    m_tabs->addTab(m_comparison, tr("Which Is Better"));
    m_tabs->addTab(m_repeats, tr("Mean and Spread"));
    m_tabs->addTab(m_differences, tr("Differences"));
    m_tabs->setObjectName("resultsTabs");
    setFocusProxy(m_table);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(rowOf(QList<QWidget*>{makeLabel(tr("Results"), Tone::PageTitle), m_folder, buttonFor(choose),
                                            m_filter, buttonFor(m_compare)} +
                                m_table->makeButtons(),
                            m_folder));
    layout->addWidget(makeSplitter("runsSplit", Qt::Vertical, m_table, m_tabs, 30), 1);

    connect(m_filter, &QLineEdit::textChanged, m_table, &DataTable::setFilter);
    connect(m_table, &DataTable::picked, this, &RunsPage::followSelection);
    connect(&services.workspace, &WorkspaceWatcher::changed, this, [this] {
        if (isVisible()) showListing();
    });
    connect(&m_follower, &RunFollower::changed, this, &RunsPage::showComparison);
    connect(m_dashboard, &Dashboard::coloured, m_table, &RunTable::setColours);
    connect(m_dashboard, &Dashboard::coloured, m_comparison, &ComparisonPanel::setColours);
    connect(m_tabs, &QTabWidget::currentChanged, this, &RunsPage::showRepeats);
    connect(m_repeats, &RepeatsTable::runsWanted, this, &RunsPage::compare);
    showComparison();
    showSelectedScores();
}

void RunsPage::compare(const QStringList& runs) {
    m_filter->clear();
    m_table->selectKeys(runs);
    m_awaitedRun.clear();
    if (runs.size() != 1)
        m_tabs->setCurrentWidget(m_dashboard);
    else if (m_table->selectedKeys() == runs)
        compareSelected();
    else
        m_awaitedRun = runs.front();
}

void RunsPage::compareSelected() {
    if (const auto run = m_table->selected())
        if (const auto* rival = rivalOf(**run, m_services.workspace.listing()->runs)) {
            m_filter->clear();
            m_table->selectKeys({toQt((*run)->folder), toQt(rival->folder)});
            const auto rows = m_table->selectionModel()->selectedRows();
            for (const auto& row : rows | std::views::reverse) m_table->scrollTo(row);
        }
    m_tabs->setCurrentWidget(m_comparison);
}

std::string RunsPage::nameOf(const RunSummary& run) const {
    const auto& listing = m_services.workspace.listing();
    return listing && listing->names.contains(run.folder) ? listing->names.at(run.folder) : run.title();
}

void RunsPage::showListing() {
    const auto listing = m_services.workspace.listing();
    m_folder->setText(shownPath(m_services.workspace.folder()));
    m_table->setEmptyState(listing ? tr("No runs in this folder yet.") : tr("Reading the folder…"), m_new);
    m_table->present(listing ? std::shared_ptr<const Runs>(listing, &listing->runs) : std::make_shared<Runs>(),
                     listing ? listing->differingSettings : Strings(), listing ? listing->names : RunTable::Names(),
                     RunTable::Order::Newest);
    if (m_table->source().keys().contains(m_awaitedRun)) compare({m_awaitedRun});
    showSelectedScores();
    showRepeats();
    // A new namesake changes a run's name.
    if (!std::ranges::equal(m_follower.runs(), m_plottedNames, {},
                            [&](const PlottedRun& run) { return nameOf(run.summary); }))
        showComparison();
}

void RunsPage::followSelection() {
    std::vector<std::filesystem::path> folders;
    for (const auto& run : m_table->selection()) folders.insert(folders.begin(), run->folder);  // the oldest first
    if (folders.size() > mostCompared) folders.clear();
    m_follower.follow(folders);
    showSelectedScores();
}

void RunsPage::showSelectedScores() {
    std::vector<ComparisonPanel::Side> sides;
    const auto selected = m_table->selection();
    if (selected.size() <= 2)
        for (const auto& run : selected)  // the older first
            sides.insert(sides.begin(), {run->folder, nameOf(*run), run->best ? run->best->name : ""});
    m_compare->setEnabled(!sides.empty() && m_table->source().keys().size() > 1);
    m_comparison->present(std::move(sides));
}

void RunsPage::showRepeats() {
    const auto& listing = m_services.workspace.listing();
    if (m_tabs->currentWidget() != m_repeats) return;
    m_repeats->present(listing ? std::shared_ptr<const Runs>(listing, &listing->runs) : std::make_shared<Runs>());
}

void RunsPage::showComparison() {
    auto plotted = m_follower.runs();
    const auto runs = std::make_shared<Runs>();
    TableOf<std::string>::Columns columns{{tr("Setting"), [](const std::string& key) { return textCell(key); }}};
    if (plotted.size() > 1) giveColours(plotted);
    m_plottedNames.clear();
    for (auto& run : plotted) {
        run.name = m_plottedNames.emplace_back(nameOf(run.summary));
        columns.push_back({toQt(run.name), [runs, index = runs->size(), colour = run.colour](const std::string& key) {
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

void RunsPage::giveColours(std::vector<PlottedRun>& runs) {
    std::set<int> taken;
    std::vector<PlottedRun*> uncoloured;
    for (auto& run : runs) {
        const auto known = m_colours.find(run.summary.folder);
        if (known != m_colours.end() && taken.insert(known->second).second)
            run.colour = known->second;
        else
            uncoloured.push_back(&run);
    }
    int colour = 0;
    for (auto* run : uncoloured) {
        while (taken.contains(colour)) ++colour;
        run->colour = colour++;
        // Past the end of the palette the colours repeat, so such a one is not worth keeping.
        m_colours.erase(run->summary.folder);
        if (run->colour < seriesColourCount) m_colours[run->summary.folder] = run->colour;
    }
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
