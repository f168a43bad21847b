#include "ui/pages/data/rows_panel.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/duplicates_dialog.h"
#include "ui/pages/data/job_prompt.h"
#include "ui/pages/data/map_panel.h"
#include "ui/pages/data/rows_filter_bar.h"
#include "ui/pages/data/rows_table.h"
#include "ui/services/data_session.h"
#include "ui/services/freed_in_background.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"

#include <QHeaderView>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolButton>

namespace trainyard::ui {

struct RowsPanel::Search {
    std::shared_ptr<const RowList> list;
    RowQuery query;
    std::shared_ptr<const std::vector<std::size_t>> region;
    std::shared_ptr<const FoundRows> before;
};

struct RowsPanel::Answer {
    std::shared_ptr<const FoundRows> found;
    bool sameRows = false;  // as before, and in the same order
};

RowsPanel::RowsPanel(const RowActions::Services& services, Navigator& navigator)
    : m_session(services.session), m_model(new RowsModel(this)), m_filters(new RowsFilterBar),
      m_table(new RowsTable(*m_model)), m_rowActions(new RowActions(services, *m_table, *m_model)),
      m_detail(new QPlainTextEdit), m_map(new MapPanel(m_session)), m_count(shrinkable(makeLabel({}, Tone::Muted))),
      m_stack(new QStackedWidget), m_prompt(new JobPrompt("rows")), m_noMatch(new JobPrompt("noMatch")),
      m_body(new QWidget) {
    makeActions(navigator);
    makeLayout();
    connectParts();
    for (auto* background : {&m_listing, &m_searching})
        connect(background, &Background::failed, &services.notifier, &Notifier::failed);
    forgetRows();
}

void RowsPanel::makeActions(Navigator& navigator) {
    m_open = makeAction(this, {.name = "openData", .text = tr("Open a Data File…"), .icon = "folder"},
                        [&navigator] { emit navigator.newExperimentWanted(); });
    m_read =
        makeAction(this, {"readData", tr("Read the Data"), {}, QKeySequence::Refresh}, [this] { m_session.refresh(); });
    m_stop = makeAction(this, {.name = "stopReading", .text = tr("Stop"), .icon = "stop"},
                        [this] { m_session.stopReading(); });
    m_mend = makeAction(this, {"mendData", tr("Go to Setup")}, [this, &navigator] {
        const auto& key = m_session.problem().key;
        emit navigator.fieldWanted(key.empty() ? "data.train" : key);
    });
    m_clear =
        makeAction(this, {"clearFilters", tr("Show All Rows"), tr("Clear the search, the filters and the region")},
                   [this] { clearFilters(); });
    m_dropDuplicates = makeAction(m_body,
                                  {"dropDuplicates", tr("Drop Duplicates…"),
                                   tr("Drop the repeats, conflicts and leaks at once"), Qt::CTRL | Qt::Key_D},
                                  [this] { askToDropDuplicates(this, m_session); });
    makeAction(m_body, {"searchRows", tr("Search"), {}, QKeySequence::Find}, [this] { m_filters->startSearch(); });
}

void RowsPanel::makeLayout() {
    m_count->setObjectName("rowsCount");
    m_detail->setObjectName("rowDetail");
    m_detail->setAccessibleName(tr("The current row in full"));
    m_detail->setPlaceholderText(tr("The selected row appears here in full."));
    m_detail->setReadOnly(true);
    m_detail->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_detail->setTabChangesFocus(true);
    m_detail->setMinimumHeight(fontMetrics().height() * 2);
    m_noMatch->showOffer(tr("No row matches."), m_clear);
    (new QVBoxLayout(m_table->viewport()))->addWidget(m_noMatch);

    QList<QWidget*> footer{m_count};
    for (auto* action : m_rowActions->correcting() + QList{m_rowActions->copying()}) footer << buttonFor(action);
    footer << buttonFor(m_dropDuplicates) << buttonFor(m_rowActions->exporting());
    auto* body = new QVBoxLayout(m_body);
    body->setContentsMargins({});
    body->addLayout(rowOf({m_filters, buttonFor(m_clear)}, m_filters));
    body->addWidget(makeSplitter("rowsSplitter", Qt::Horizontal,
                                 makeSplitter("rowDetailSplitter", Qt::Vertical, m_table, m_detail, 86), m_map, 65),
                    1);
    body->addLayout(rowOf(footer, m_count));
    m_stack->addWidget(m_prompt);
    m_stack->addWidget(m_body);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, layout->spacing(), 0, 0);
    layout->addWidget(m_stack);
    setFocusProxy(m_prompt);
}

void RowsPanel::connectParts() {
    const auto filter = [this] { search(Cause::Filter); };
    connect(&m_session, &DataSession::stateChanged, this, &RowsPanel::showState);
    connect(&m_session, &DataSession::replaced, this, &RowsPanel::forgetRows);
    connect(&m_session, &DataSession::corrected, this, &RowsPanel::listRows);
    connect(&m_session, &DataSession::progressed, this, [this](const Progress& progress) {
        if (m_session.state() == DataSession::State::Reading) m_prompt->showProgress(progress, m_stop);
    });
    connect(&m_listing, &Background::progressed, this,
            [this](const Progress& progress) { m_prompt->showProgress(progress, nullptr); });
    connect(&m_searching, &Background::progressed, this, [this](const Progress& progress) {
        if (progress.done > 0) m_count->setText(toQt(progress));
    });
    connect(m_filters, &RowsFilterBar::changed, this, filter);
    connect(m_filters, &RowsFilterBar::tableWanted, this, [this] {
        m_table->setFocus();
        if (m_table->selectedCount() == 0) m_table->selectPlace(0);
    });
    connect(m_table->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, filter);
    connect(m_table, &LongTable::typed, m_filters, &RowsFilterBar::startSearch);
    connect(m_table, &LongTable::picked, this, &RowsPanel::showCurrentRow);
    connect(m_map, &MapPanel::rowPicked, this, &RowsPanel::pickRow);
    connect(m_map, &MapPanel::regionCleared, this, [this] { setRegion(nullptr); });
    connect(m_map, &MapPanel::regionPicked, this, [this](const std::vector<std::size_t>& rows) {
        setRegion(std::make_shared<const std::vector<std::size_t>>(rows));
    });
}

void RowsPanel::forgetRows() {
    m_listing.cancel();
    m_searching.cancel();
    // A filter that was asked for while the data was being read is meant for it.
    if (std::exchange(m_list, nullptr)) m_filters->clear();
    m_region = nullptr;
    m_wantedRow.reset();
    m_model->present(nullptr, false);
    m_table->forgetColumns();
    m_map->present(nullptr);
    showCurrentRow();
    m_rowActions->refresh();
    showState();
    listRows();
}

void RowsPanel::listRows() {
    m_listIsOutdated = !isVisible();
    if (!isVisible() || !m_session.rows()) return;
    m_listing.cancel();
    m_listing.run(
        [rows = m_session.rows(), known = m_list ? m_list->catalog() : nullptr](const Watcher& watcher) {
            if (watcher.stop.stop_requested()) throw Stopped();
            auto catalog = known ? known : std::make_shared<const RowCatalog>(catalogOf(*rows->files(), watcher));
            return freedInBackground(std::make_shared<const RowList>(rows, std::move(catalog)));
        },
        [this](const std::shared_ptr<const RowList>& list) {
            m_list = list;
            const auto answerKind = list->rows().files()->answerKind();
            const bool hasLabels = answerKind == AnswerKind::Label || answerKind == AnswerKind::Labels;
            m_filters->offerLabels(hasLabels ? list->rows().labels().names : Strings());
            search(Cause::Correction);
        });
}

RowsPanel::Answer RowsPanel::carryOut(const Search& search, const Watcher& watcher) {
    const auto size = search.list->size();
    FoundRows found{search.list, findRows(*search.list, search.query, watcher), std::vector<bool>(size)};
    for (const auto row : found.shown) found.passes[row] = true;
    if (search.region) {
        std::vector<bool> isInside(size);
        for (const auto row : *search.region)
            if (row < size) isInside[row] = true;
        std::erase_if(found.shown, [&](std::size_t row) { return !isInside[row]; });
    }
    const bool sameRows = search.before && search.before->shown == found.shown;
    return {std::make_shared<const FoundRows>(std::move(found)), sameRows};
}

void RowsPanel::search(Cause cause) {
    if (!m_list) return;
    Search search{m_list, m_filters->query(), m_region, m_model->found()};
    const auto* header = m_table->horizontalHeader();
    if (const int column = header->sortIndicatorSection(); column >= 0 && column < m_model->columnCount()) {
        search.query.sortColumn = column;
        search.query.descending = header->sortIndicatorOrder() == Qt::DescendingOrder;
    }
    m_searching.cancel();
    m_searching.run([search](const Watcher& watcher) { return carryOut(search, watcher); },
                    [this, cause](const Answer& answer) { present(answer, cause); });
}

void RowsPanel::present(const Answer& answer, Cause cause) {
    const auto current = m_table->currentIndex();
    const auto currentRow = m_table->currentRow();
    const int scrolled = m_table->verticalScrollBar()->value();
    m_model->present(answer.found, answer.sameRows);
    showState();
    m_table->fitColumns();
    const auto& shown = answer.found->shown;
    const auto placeOf = [&](std::optional<std::size_t> row) {
        return static_cast<int>(std::ranges::find(shown, row) - shown.begin());
    };
    const int count = m_model->rowCount();
    if (const int wanted = placeOf(std::exchange(m_wantedRow, std::nullopt)); wanted < count) {
        m_table->selectPlace(wanted);
    } else if (!answer.sameRows && cause == Cause::Correction && current.isValid()) {
        // A row that has left the list hands on to the next, so that the user can work down it.
        m_table->doItemsLayout();
        m_table->verticalScrollBar()->setValue(scrolled);
        const int place = placeOf(currentRow);
        m_table->selectPlace(place < count ? place : std::min(current.row(), count - 1), current.column());
    } else if (!answer.sameRows) {
        m_table->selectPlace(0, std::max(0, current.column()));
    }
    m_noMatch->setVisible(shown.empty());
    m_map->present(answer.found);
    m_rowActions->refresh();
    showCurrentRow();
}

void RowsPanel::showOnly(RowKind kind) {
    m_filters->showOnly(kind);
    m_map->clearRegion();
    setRegion(nullptr);
}

void RowsPanel::clearFilters() {
    m_wantedRow = m_wantedRow ? m_wantedRow : m_table->currentRow();
    showOnly(RowKind::All);
}

void RowsPanel::setRegion(std::shared_ptr<const std::vector<std::size_t>> rows) {
    m_region = std::move(rows);
    search(Cause::Filter);
}

void RowsPanel::pickRow(std::size_t row) {
    const auto& shown = m_model->found()->shown;
    if (const auto place = std::ranges::find(shown, row); place != shown.end()) {
        m_table->selectPlace(static_cast<int>(place - shown.begin()));
    } else {
        m_wantedRow = row;
        m_map->clearRegion();
        setRegion(nullptr);
    }
    m_table->setFocus();
}

void RowsPanel::showState() {
    using State = DataSession::State;
    switch (m_session.state()) {
    case State::NoData: m_prompt->showOffer(tr("The rows of your data appear here."), m_open); break;
    case State::Unread: m_prompt->showOffer(tr("The data has not been read."), m_read); break;
    case State::Reading: m_prompt->showProgress({"Reading the data"}, m_stop); break;
    case State::Ready: m_prompt->showProgress({"Listing the rows"}, nullptr); break;
    case State::Failed: {
        auto problem = m_session.problem();
        if (problem.file == m_session.config().file) problem = {.cause = problem.cause, .remedy = problem.remedy};
        m_prompt->showProblem(problem, isCorrectionsFile(problem.file) ? m_read : m_mend);
        break;
    }
    }
    const bool hasRows = m_session.rows() && m_model->found();
    if (hasRows == (m_stack->currentWidget() == m_body)) return;
    m_stack->setCurrentWidget(hasRows ? m_body : m_prompt);
    setFocusProxy(hasRows ? static_cast<QWidget*>(m_table) : m_prompt);
    if (isVisible()) setFocus();
}

void RowsPanel::showCount() {
    if (!m_model->found()) return;
    const auto all = m_model->found()->list->size();
    const auto total = all == 1 ? tr("1 row") : tr("%L1 rows").arg(all);
    m_clear->setEnabled(m_filters->filters() || m_region);
    QStringList facts{m_clear->isEnabled() ? tr("%L1 of %2").arg(m_model->rowCount()).arg(total) : total};
    if (m_region) facts << tr("in the map's region");
    if (const auto selected = m_table->selectedCount(); selected > 1) facts << tr("%L1 selected").arg(selected);
    const auto& dataset = m_model->found()->list->rows().files()->dataset();
    if (dataset.skippedRows > 0) facts << tr("%L1 more skipped").arg(dataset.skippedRows);
    m_count->setText(dotted(facts));
    m_count->setToolTip(dataset.skippedRows > 0 ? plainToolTip(toQt(join(dataset.warnings, "\n"))) : QString());
}

void RowsPanel::showCurrentRow() {
    using Kind = RowColumn::Kind;
    constexpr qsizetype longest = 8000;  // laying out more would stall the window
    const auto row = m_table->currentRow();
    QStringList texts;
    QStringList facts;
    for (int i = 0; row && i < m_model->columnCount(); ++i) {
        const auto& list = *m_model->found()->list;
        const auto& column = list.columns()[i];
        const auto cell = toQt(list.shownCell(*row, column).substr(0, 4 * longest)).trimmed();
        const bool isSentence = column.kind == Kind::Text || column.kind == Kind::Context ||
                                (column.kind == Kind::Answer && list.rows().files()->answerKind() == AnswerKind::Other);
        if (cell.isEmpty() || column.kind == Kind::Line || column.kind == Kind::Split) continue;
        const bool isMainText = column.kind == Kind::Text && column.index == 0 && texts.isEmpty();
        (isSentence ? texts : facts) << (isMainText ? cell : titleOf(column) + ": " + cell);
    }
    if (!facts.isEmpty()) texts << dotted(facts);
    const auto text = texts.join('\n');
    m_detail->setPlainText(text.size() > longest ? text.left(longest) + "…" : text);
    m_map->mark(row);
    showCount();
}

void RowsPanel::showEvent(QShowEvent* /*event*/) {
    if (m_listIsOutdated) listRows();
}

}
