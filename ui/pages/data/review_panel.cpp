#include "ui/pages/data/review_panel.h"

#include "core/curation/audit.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/job_prompt.h"
#include "ui/pages/data/label_chooser.h"
#include "ui/pages/data/rename_dialog.h"
#include "ui/pages/data/review_table.h"
#include "ui/pages/data/row_card.h"
#include "ui/services/data_session.h"
#include "ui/services/navigator.h"

#include <QSplitter>
#include <QStackedWidget>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr std::int64_t rowsInYield = 20;

LabelChooser::Offer offerForReview(const ReviewItem& item, const CorrectedRows& rows, const Strings& unsaved) {
    LabelChooser::Offer offer{.suggested = rows.isRelabelled(item.row) ? rows.answerOf(item.row) : item.suggested,
                              .multiLabel = rows.labels().multiLabel,
                              .isScore = rows.files()->answerKind() == AnswerKind::Number};
    auto names = offer.isScore ? offer.suggested : rows.labels().names;
    // A label is gone once its last row has another, but this row can still go back to it.
    for (const auto* more : {&item.suggested, &item.had, &unsaved})
        for (const auto& name : *more)
            if (std::ranges::count(names, name) == 0) names.push_back(name);
    offer.choices = LabelChooser::choicesOf(names, item.probabilities);
    for (auto& choice : offer.choices)
        if (std::ranges::count(item.had, choice.name) > 0) choice.note = ReviewPanel::tr("in the file");
    return offer;
}

}

ReviewPanel::ReviewPanel(DataSession& session, Navigator& navigator)
    : m_session(session), m_navigator(navigator), m_views(new QStackedWidget), m_prompt(new JobPrompt("review")),
      m_banner(new Banner), m_status(shrinkable(makeLabel())), m_table(new ReviewTable(session)),
      m_card(new RowCard("review")), m_chooser(new LabelChooser("review")) {
    setObjectName("reviewPanel");
    makeActions();
    m_workArea = makeWorkArea();
    m_views->addWidget(m_prompt);
    m_views->addWidget(m_workArea);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
    layout->addWidget(m_views);

    connect(m_table, &DataTable::picked, this, &ReviewPanel::showCurrent);
    connect(m_banner, &Banner::fieldWanted, &navigator, &Navigator::fieldWanted);
    connect(m_chooser, &LabelChooser::chosen, this, &ReviewPanel::answer);
    connect(m_chooser, &LabelChooser::undoWanted, this, [this] {
        if (m_session.canUndo() || m_session.isSaving()) m_session.undo();
    });
    connect(&session, &DataSession::stateChanged, this, [this] {
        if (m_session.rows()) return;  // `replaced` follows, and would cancel an audit that was started now
        dropList();
        refresh();
    });
    connect(&session, &DataSession::replaced, this, [this] {
        dropList();
        refresh();
    });
    for (const auto signal : {&DataSession::corrected, &DataSession::refused})
        connect(&session, signal, this, &ReviewPanel::takeCorrections);
    connect(&session, &DataSession::progressed, this, [this](const Progress& progress) {
        if (m_session.state() == DataSession::State::Reading) m_prompt->showProgress(progress, m_stop);
    });
    connect(&m_background, &Background::progressed, this,
            [this](const Progress& progress) { m_prompt->showProgress(progress, m_stop); });
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        m_auditing = false;
        m_problem = problem;
        refresh();
    });
    refresh();
}

void ReviewPanel::makeActions() {
    m_open =
        makeAction(this, {"openToReview", tr("Open a Data File…")}, [this] { emit m_navigator.newExperimentWanted(); });
    m_read = makeAction(this, {"readToReview", tr("Read the Data")}, [this] { m_session.refresh(); });
    m_audit = makeAction(this, {"audit", tr("Find Wrong Labels")}, [this] { start(); });
    m_auditAgain = makeAction(
        this,
        {"auditAgain", tr("Audit Again"), tr("Rank the other rows afresh, learning from your decisions"), Qt::Key_F5},
        [this] {
            dropList();
            start();
        });
    m_stop = makeAction(this, {"stopAudit", tr("Stop")}, [this] {
        m_wanted = false;
        dropList();
        if (m_session.state() == DataSession::State::Reading) m_session.stopReading();
        refresh();
    });
    m_accept = makeAction(m_chooser, {"acceptSuggestion", tr("Accept (Return)"), tr("Take the label that is selected")},
                          [this] { m_chooser->accept(); });
    m_keep = makeAction(
        m_chooser,
        {"keepLabel", tr("Keep (Space)"), tr("The file is right: do not ask about this row again"), Qt::Key_Space},
        [this] { answer(Strings(m_table->current()->had)); });
    m_drop =
        makeAction(m_chooser, {"dropReviewed", tr("Drop (Del)"), tr("Leave this row out"), Qt::Key_Delete}, [this] {
            decide(Correction::drop(m_session.rows()->key(m_table->current()->row)), tr("Drop Row"));
        });
    m_rename = makeAction(
        m_chooser,
        {"renameReviewed", tr("Merge or Rename…"), tr("Change this row's label in every row that has it"), Qt::Key_F2},
        [this] { renameLabels(); });
    for (auto* action : {m_keep, m_drop, m_rename}) m_chooser->addKey(action);
}

QWidget* ReviewPanel::makeWorkArea() {
    m_status->setObjectName("reviewStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_banner->setObjectName("reviewBanner");
    m_table->setFocusProxy(m_chooser);
    m_card->leaveFocusWith(m_chooser);
    m_chooser->steer(m_table);
    m_renameButton = buttonFor(m_rename);
    // Beside the labels there would be too little room for a row's text and two labels' names.
    auto* row = new QWidget;
    auto* column = new QVBoxLayout(row);
    column->setContentsMargins({});
    column->addWidget(m_card, 1);
    column->addLayout(rowOf({buttonFor(m_accept), buttonFor(m_keep), buttonFor(m_drop)}));
    auto* decision = makeSplitter("reviewDecisionSplit", Qt::Horizontal, row, m_chooser, 55);

    auto* area = new QWidget;
    auto* layout = new QVBoxLayout(area);
    layout->setContentsMargins({});
    layout->addWidget(m_banner);
    layout->addLayout(rowOf({m_status, m_renameButton, buttonFor(m_auditAgain)}, m_status));
    layout->addWidget(makeSplitter("reviewSplit", Qt::Vertical, m_table, decision, 50), 1);
    area->setFocusProxy(m_chooser);
    return area;
}

void ReviewPanel::start() {
    m_wanted = !m_table->list() && !m_auditing;
    m_problem.reset();
    if (m_session.state() == DataSession::State::Unread) m_session.refresh();
    refresh();
}

void ReviewPanel::audit() {
    m_auditing = true;
    m_prompt->showProgress({"Auditing the labels"}, m_stop);
    m_background.run(
        [rows = m_session.rows(), embedder = m_session.embedder(),
         seed = m_session.config().seed](const Watcher& watcher) {
            return std::make_shared<const ReviewList>(listForReview(*rows, *embedder, seed, watcher));
        },
        [this](const std::shared_ptr<const ReviewList>& list) {
            m_auditing = false;
            m_wanted = list->renames != renamesIn(m_session.rows()->corrections());
            if (!m_wanted) m_table->present(list);
            m_banner->showWarnings(toQt(list->warnings));
            refresh();
        });
}

void ReviewPanel::dropList() {
    m_background.cancel();
    m_auditing = false;
    m_problem.reset();
    m_table->present(nullptr);
}

void ReviewPanel::takeCorrections() {
    if (!m_session.isSaving()) m_unsavedLabels.clear();
    const auto* list = m_table->list();
    if (!list || !m_session.rows()) return;
    // Rows that were doubted between two labels are right once those are merged, so the ranking is made again.
    if (list->renames != renamesIn(m_session.rows()->corrections())) {
        dropList();
        start();
        return;
    }
    m_table->reconcile();
    showStatus();
}

void ReviewPanel::refresh() {
    const auto& rows = m_session.rows();
    const bool isPending =
        m_session.state() == DataSession::State::Unread || m_session.state() == DataSession::State::Reading;
    if (!isPending && !(rows && canAudit(rows->files()->dataset().task))) m_wanted = false;
    if (rows && isVisible() && std::exchange(m_wanted, false)) audit();

    const bool hadFocus = isAncestorOf(window()->focusWidget());
    auto* view = m_table->list() ? m_workArea : m_prompt;
    m_table->list() ? showStatus() : showPrompt();
    m_auditAgain->setEnabled(m_table->list());
    setFocusProxy(view);
    if (m_views->currentWidget() == view) return;
    m_views->setCurrentWidget(view);
    showCurrent();
    if (hadFocus) view->setFocus();
}

void ReviewPanel::showPrompt() {
    using State = DataSession::State;
    if (m_auditing) return;
    switch (m_session.state()) {
    case State::NoData: m_prompt->showOffer(tr("Open labelled rows to look for wrong labels in them."), m_open); return;
    case State::Unread: m_prompt->showOffer(tr("The data has not been read."), m_read); return;
    case State::Reading: m_prompt->showProgress({"Reading the data"}, m_stop); return;
    case State::Failed: m_prompt->showProblem(m_session.problem(), m_read); return;
    case State::Ready: break;
    }
    if (m_problem)
        m_prompt->showProblem(*m_problem, m_audit);
    else if (!m_session.rows() || !canAudit(m_session.rows()->files()->dataset().task))
        m_prompt->showOffer(tr("Only rows with labels or a score can be audited. Rows of this data can be dropped on "
                               "the Rows tab."),
                            nullptr);
    else
        m_prompt->showOffer(tr("The audit ranks the training file's rows by how likely their label is wrong, judging "
                               "each by models that did not see it. It needs no run, only the base model, which is "
                               "downloaded if it is not here. Your decisions go into a file beside the data."),
                            m_audit);
}

void ReviewPanel::showStatus() {
    const auto left = m_table->suspectsLeft();
    const auto decided = m_table->rowsDecided();
    QStringList facts{tr("%L1 rows audited").arg(m_table->list()->rowsAudited)};
    if (decided > 0) facts << tr("%L1 decided").arg(decided);
    facts << (left > 0      ? tr("%L1 suspect to go").arg(left)
              : decided > 0 ? tr("No suspect row is left. Train again to see what it gained.")
                            : tr("None is suspect. The least certain come first."));
    // Far down the list most suspect rows are only hard ones, so this tells the user when to stop.
    if (left > 0 && decided >= rowsInYield) {
        const auto changes = m_table->changesAmongLast(rowsInYield);
        facts << (changes > 1 ? tr("you changed %L1 of the last %L2")
                              : tr("you changed %L1 of the last %L2, so this is a good place to stop"))
                     .arg(changes)
                     .arg(rowsInYield);
    }
    m_status->setText(dotted(facts));
}

void ReviewPanel::showCurrent() {
    const auto* item = m_session.rows() ? m_table->current() : nullptr;
    for (auto* action : {m_accept, m_keep, m_drop}) action->setEnabled(item);
    if (!item) {
        m_card->showNothing(tr("Pick a row to decide on it."));
        m_chooser->offer({});
        return;
    }
    const auto& rows = *m_session.rows();
    m_rename->setEnabled(!rows.labels().names.empty());
    m_renameButton->setVisible(m_rename->isEnabled());
    m_card->present(item->texts, factsOf(*item));
    m_chooser->offer(offerForReview(*item, rows, m_unsavedLabels));
}

QStringList ReviewPanel::factsOf(const ReviewItem& item) const {
    const auto& rows = *m_session.rows();
    QStringList facts{tr("Line %L1").arg(rows.original(item.row).line), tr("has %1").arg(joinedLabels(item.had))};
    if (item.copies > 1) facts << tr("%L1 identical rows").arg(item.copies);
    if (rows.split(item.row) != RowSplit::Train) facts << tr("held out");
    return facts;
}

void ReviewPanel::answer(const Strings& labels) {
    const auto* item = m_table->current();
    if (!item) return;
    const auto& rows = *m_session.rows();
    const bool keeps = isSameAnswer(labels, item->had, rows.files()->answerKind());
    // A confirmation would leave an earlier decision on this row standing.
    const bool confirms = keeps && m_table->isCurrentOpen();
    const auto key = rows.key(item->row);
    if (rows.files()->answerKind() != AnswerKind::Number)
        std::ranges::copy(labels, std::back_inserter(m_unsavedLabels));
    decide(confirms ? Correction::confirm(key) : Correction::relabel(key, labels),
           keeps ? tr("Keep Label") : tr("Relabel Row"));
}

void ReviewPanel::decide(const Correction& correction, const QString& title) {
    m_session.correct({correction}, title);
    m_table->advance();
    m_chooser->setFocus();
}

void ReviewPanel::renameLabels() {
    const auto* item = m_table->current();
    askToRenameLabels(this, m_session, item && !item->had.empty() ? std::string(item->had.front()) : std::string());
}

void ReviewPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

}
