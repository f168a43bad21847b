#pragma once

#include "ui/common/data_table.h"
#include "ui/pages/data/review_list.h"

#include <set>

namespace trainyard::ui {

class DataSession;

// An audit's list with what has been decided of each row. It keeps the audit's order, and one row is current.
class ReviewTable : public DataTable {
    Q_OBJECT

public:
    explicit ReviewTable(const DataSession& session);

    // Null for none. A list has to be of the session's rows.
    void present(std::shared_ptr<const ReviewList> list);
    const ReviewList* list() const { return m_list.get(); }
    // Null if there is none.
    const ReviewItem* current() const;
    // Whether nothing has been decided of it.
    bool isCurrentOpen() const { return isOpen(selectedRows().value(0)); }

    // Goes on from the current row, whose decision is still being saved, to the next that is open.
    void advance();
    // Takes the decisions from the session. After an undo or a failure, it goes back to the row concerned, and it goes
    // on from a row that was decided in another way, as by a redo.
    void reconcile();

    std::int64_t rowsDecided() const;
    std::int64_t suspectsLeft() const;
    // How many of the `count` decided rows that are furthest down were relabelled or dropped.
    std::int64_t changesAmongLast(std::int64_t count) const;

private:
    void goOnFrom(int decided);
    QString decisionOn(const ReviewItem& item) const;
    Cell cellAt(int position, int column) const;
    bool isOpen(int position) const { return m_decisions[position].isEmpty() && !m_unsaved.contains(position); }

    const DataSession& m_session;
    std::shared_ptr<const ReviewList> m_list;
    QStringList m_decisions;  // for each item; empty if there is none
    std::set<int> m_unsaved;
    std::size_t m_corrections = 0;  // how many there were at the last look
};

}
