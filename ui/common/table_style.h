#pragma once

#include <QTableView>

namespace trainyard::ui {

// The look of a table of rows: striped, one line each, with no grid, and selected a whole row at a time.
void styleAsRows(QTableView& table, QAbstractItemView::SelectionMode selection);

}
