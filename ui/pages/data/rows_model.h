#pragma once

#include "core/curation/row_list.h"

#include <QAbstractTableModel>

namespace trainyard::ui {

// The rows that a search has found. It never changes, so threads may share it.
struct FoundRows {
    std::shared_ptr<const RowList> list;
    std::vector<std::size_t> shown;  // row numbers, in the table's order
    std::vector<bool> passes;        // by row number: whether it passes the filters, in the map's region or not
};

// "Text", "Label" and so on, or the user's own name for it.
QString titleOf(const RowColumn& column);

// Presents found rows, making only the cells that are looked at.
class RowsModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    // If they are the same rows in the same order, a view keeps its selection. `found` may be null.
    void present(std::shared_ptr<const FoundRows> found, bool sameRows);
    const std::shared_ptr<const FoundRows>& found() const { return m_found; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString textOf(std::size_t row, const RowColumn& column) const;
    QVariant swatchOf(std::size_t row, const RowColumn& column) const;

    std::shared_ptr<const FoundRows> m_found;
};

}
