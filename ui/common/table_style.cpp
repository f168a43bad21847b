#include "ui/common/table_style.h"

#include <QHeaderView>

namespace trainyard::ui {

void styleAsRows(QTableView& table, QAbstractItemView::SelectionMode selection) {
    const int unit = table.fontMetrics().height();
    table.setSelectionBehavior(QAbstractItemView::SelectRows);
    table.setSelectionMode(selection);
    table.setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table.setTabKeyNavigation(false);
    table.setShowGrid(false);
    table.setWordWrap(false);
    table.setAlternatingRowColors(true);
    table.setIconSize(QSize(unit, unit) * 2 / 3);
    table.verticalHeader()->hide();
    table.verticalHeader()->setDefaultSectionSize(unit * 3 / 2);
    table.horizontalHeader()->setHighlightSections(false);
}

}
