#pragma once

#include "ui/pages/data/long_table.h"
#include "ui/pages/data/rows_model.h"

namespace trainyard::ui {

// The table of a data set's rows. Its header only shows the order that the user wants.
class RowsTable : public LongTable {
    Q_OBJECT

public:
    explicit RowsTable(RowsModel& model);

    // Shares out the width, unless the user has set it for these columns.
    void fitColumns();
    // For other data.
    void forgetColumns();
    // Ascending, descending and unsorted in turn, as clicks on its header give.
    void sortByCurrentColumn();

    std::optional<std::size_t> currentRow() const;
    std::vector<std::size_t> selectedRows() const;

signals:
    // By Return or a double click.
    void editWanted();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    int widthWanted(int column) const;

    RowsModel& m_model;
    bool m_fitting = false;
    bool m_sizedByUser = false;
};

}
