#include "ui/pages/data/review_table.h"

#include "ui/pages/data/row_card.h"
#include "ui/services/data_session.h"

#include <QHeaderView>

namespace trainyard::ui {
namespace {

enum ReviewColumn { ReviewedText, ReviewedLabel, ReviewSuggestion, ReviewDoubt, ReviewDecision };

}

ReviewTable::ReviewTable(const DataSession& session)
    : DataTable("reviewRows", tr("Rows to review")), m_session(session) {
    setSortingEnabled(false);
    horizontalHeader()->setSectionsClickable(false);
    setEmptyState(tr("Every row has been decided on."));
}

void ReviewTable::present(std::shared_ptr<const ReviewList> list) {
    setContents({});
    m_list = std::move(list);
    m_unsaved.clear();
    m_decisions.clear();
    if (!m_list) return;
    const bool hasScores = m_session.rows()->files()->answerKind() == AnswerKind::Number;
    TableContents contents{.titles = {tr("Text"), hasScores ? tr("Score") : tr("Label"), tr("Suggested"), tr("Doubt"),
                                      tr("Your decision")},
                           .cell = [this](int position, int column) { return cellAt(position, column); }};
    for (const auto& item : m_list->items) {
        contents.keys << QString::number(item.row);
        m_decisions << decisionOn(item);
    }
    m_corrections = m_session.rows()->corrections().size();
    setContents(std::move(contents));
    setCurrentIndex(model()->index(0, 0));
}

const ReviewItem* ReviewTable::current() const {
    const auto rows = selectedRows();
    return m_list && rows.size() == 1 ? &m_list->items.at(rows.front()) : nullptr;
}

void ReviewTable::advance() {
    const int decided = selectedRows().value(0);
    m_unsaved.insert(decided);
    goOnFrom(decided);
}

void ReviewTable::goOnFrom(int decided) {
    const auto count = static_cast<int>(m_decisions.size());
    for (int step = 1; step < count; ++step) {
        const int next = (decided + step) % count;
        if (!isOpen(next)) continue;
        scrollTo(model()->index(std::min(next + 2, count - 1), 0));  // so that what is coming can be seen
        setCurrentIndex(model()->index(next, 0));
        return;
    }
    clearSelection();
}

void ReviewTable::reconcile() {
    if (!m_list || m_session.isSaving()) return;
    const auto corrections = m_session.rows()->corrections().size();
    const bool wasUndone = corrections < std::exchange(m_corrections, corrections);
    const int shown = selectedRows().value(0, -1);
    const bool wasOpen = shown >= 0 && isOpen(shown);
    const auto decisionShown = m_decisions.value(shown);
    std::optional<int> concerned;
    for (int position = 0; position < m_decisions.size(); ++position) {
        const auto decision = decisionOn(m_list->items[position]);
        const bool isLost = decision.isEmpty() && m_unsaved.contains(position);
        if (!concerned && (isLost || (wasUndone && decision != m_decisions[position]))) concerned = position;
        m_decisions[position] = decision;
    }
    m_unsaved.clear();
    if (concerned && *concerned != shown)
        setCurrentIndex(model()->index(*concerned, 0));
    else if (wasOpen && !isOpen(shown))
        goOnFrom(shown);
    else if (decisionShown != m_decisions.value(shown))
        emit picked();
    viewport()->update();
}

std::int64_t ReviewTable::rowsDecided() const {
    return std::ranges::count_if(m_decisions, [](const QString& decision) { return !decision.isEmpty(); });
}

std::int64_t ReviewTable::suspectsLeft() const {
    std::int64_t left = 0;
    for (int position = 0; position < m_decisions.size(); ++position)
        if (m_list->items[position].isSuspect && m_decisions[position].isEmpty()) ++left;
    return left;
}

std::int64_t ReviewTable::changesAmongLast(std::int64_t count) const {
    const auto kept = tr("Kept");
    std::int64_t changes = 0;
    for (auto position = m_decisions.size() - 1; position >= 0 && count > 0; --position) {
        if (m_decisions[position].isEmpty()) continue;
        --count;
        if (m_decisions[position] != kept) ++changes;
    }
    return changes;
}

QString ReviewTable::decisionOn(const ReviewItem& item) const {
    const auto& rows = *m_session.rows();
    if (rows.isDropped(item.row)) return tr("Dropped");
    if (!rows.isReviewed(item.row)) return {};
    if (!rows.isRelabelled(item.row)) return tr("Kept");
    const auto answer = rows.answerOf(item.row);
    return isSameAnswer(answer, item.suggested, rows.files()->answerKind()) ? tr("Accepted")
                                                                            : "→ " + joinedLabels(answer);
}

Cell ReviewTable::cellAt(int position, int column) const {
    const auto& item = m_list->items.at(position);
    switch (column) {
    case ReviewedText: return textCell(joinedTexts(item.texts));
    case ReviewedLabel: return textCell(joinedLabels(item.had));
    case ReviewSuggestion: return textCell(item.isSuspect ? joinedLabels(item.suggested) : QString("–"));
    case ReviewDoubt: return withBar(numberCell(item.score, 4), item.score);
    default: return {.text = m_decisions.at(position), .tip = m_decisions.at(position)};
    }
}

}
