#include "ui/pages/data/label_view.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/label_chooser.h"
#include "ui/pages/data/row_card.h"

#include <QSplitter>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr std::ptrdiff_t latestAnswersShown = 20;

bool tookSuggestion(const LabelQueue::Answer& answer) {
    return std::ranges::is_permutation(answer.labels, answer.row.suggested);
}

std::vector<LabelQueue::Answer> latestOf(const std::vector<LabelQueue::Answer>& answers) {
    return {answers.rbegin(), answers.rbegin() + std::min(std::ssize(answers), latestAnswersShown)};
}

}

LabelView::LabelView(LabelQueue& queue, const QList<QAction*>& actions)
    : m_queue(queue), m_status(shrinkable(makeLabel())), m_card(new RowCard("label")),
      m_chooser(new LabelChooser("label")),
      m_answers(new TableOf<LabelQueue::Answer>("latestLabels", tr("Latest labels"))),
      m_accept(makeAction(m_chooser, {"acceptLabel", tr("Accept (Return)"), tr("Take the label that is selected")},
                          [this] { m_chooser->accept(); })),
      m_skip(makeAction(m_chooser, {"skipRow", tr("Skip (Space)"), tr("Leave this row unlabelled"), Qt::Key_Space},
                        [this] { m_queue.skip(); })),
      m_back(makeAction(m_chooser, {"takeBack", tr("Back (Ctrl+Z)"), tr("Take back the last label or skip")},
                        [this] { emit undoWanted(); })) {
    m_status->setObjectName("labelStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_chooser->addKey(m_skip);
    m_card->leaveFocusWith(m_chooser);
    m_answers->setFocusProxy(m_chooser);
    m_answers->setSelectionMode(QAbstractItemView::NoSelection);
    m_answers->setEmptyState(tr("The rows that you label appear here, and are saved at once."));
    setFocusProxy(m_chooser);

    auto* left = new QWidget;
    auto* column = new QVBoxLayout(left);
    column->setContentsMargins({});
    column->addWidget(m_card, 2);
    column->addLayout(rowOf({buttonFor(m_accept), buttonFor(m_skip), buttonFor(m_back)}));
    column->addWidget(m_answers, 3);
    auto* top = rowOf({m_status}, m_status);
    for (auto* action : actions) {
        auto* button = buttonFor(action);
        top->addWidget(button);
        connect(action, &QAction::visibleChanged, button,
                [action, button] { button->setVisible(action->isVisible()); });
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(top);
    layout->addWidget(makeSplitter("labelSplit", Qt::Horizontal, left, m_chooser, 60), 1);

    connect(m_chooser, &LabelChooser::chosen, this, &LabelView::chosen);
    connect(m_chooser, &LabelChooser::undoWanted, m_back, &QAction::trigger);
    connect(&queue, &LabelQueue::currentChanged, this, &LabelView::refresh);
}

void LabelView::refresh() {
    const auto* row = m_queue.current();
    for (auto* action : {m_accept, m_skip}) action->setEnabled(row);
    m_back->setEnabled(m_queue.canUnskip() || !m_queue.answers().empty());
    if (row) {
        m_card->present(row->texts, {tr("Line %L1").arg(row->line)});
        m_chooser->offer({.choices = LabelChooser::choicesOf(m_queue.labelNames(), row->probabilities),
                          .suggested = row->suggested,
                          .multiLabel = m_queue.isMultiLabel()});
    } else {
        m_card->showNothing(m_queue.rowsLeft() > 0
                                ? tr("Choosing the next row…")
                                : tr("No row is left: each is labelled, skipped, or in the data already."));
        m_chooser->offer({});
    }
    showStatus();
    showAnswers();
    if (isVisible() && isAncestorOf(window()->focusWidget())) m_chooser->setFocus();  // a click took it to a button
}

void LabelView::showStatus() {
    const auto& answers = m_queue.answers();
    const auto earlier = m_queue.file() ? m_queue.file()->earlierRows().size() : 0;
    QStringList facts{tr("%L1 labelled").arg(earlier + answers.size()), tr("%L1 left").arg(m_queue.rowsLeft())};
    if (const auto latest = latestOf(answers); !latest.empty())
        facts << tr("the suggestion was right for %L1 of the last %L2")
                     .arg(std::ranges::count_if(latest, tookSuggestion))
                     .arg(latest.size());
    m_status->setText(dotted(facts));
}

void LabelView::showAnswers() {
    using Answer = LabelQueue::Answer;
    m_answers->setRows(
        latestOf(m_queue.answers()),
        {{tr("Text, the latest first"), [](const Answer& each) { return textCell(joinedTexts(each.row.texts)); }},
         {tr("Label"), [](const Answer& each) { return textCell(joinedLabels(each.labels)); }}});
}

}
