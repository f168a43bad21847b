#pragma once

#include "core/curation/row_query.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace trainyard::ui {

// The search and the filters above the table of rows.
class RowsFilterBar : public QWidget {
    Q_OBJECT

public:
    RowsFilterBar();

    // With no order.
    RowQuery query() const;
    bool filters() const;
    // The chosen label stays chosen if it is still among them. With none, the choice is hidden.
    void offerLabels(const Strings& labels);
    // These two do not emit changed.
    void clear();
    void showOnly(RowKind kind);
    // Moves the focus to the search, which then holds `text` unless that is empty.
    void startSearch(const QString& text = {});

signals:
    void changed();
    // By Return or the down arrow.
    void tableWanted();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QComboBox* makeChoice(const char* name, const QString& title);

    QLineEdit* m_search;
    QComboBox* m_label;
    QComboBox* m_split;
    QComboBox* m_kind;
    Strings m_labels;
};

}
