#pragma once

#include <QAbstractTableModel>

#include <functional>
#include <optional>

namespace trainyard::ui {

struct Cell {
    QString text;
    QVariant order;  // what it sorts by; without one it comes last
    bool numeric = false;
    double bar = 0;   // the share of its width to shade
    int colour = -1;  // of a swatch before the text
    QString tip;
    QVariant detail;  // for a delegate that paints more than the text
};

Cell textCell(const QString& text);
Cell textCell(const std::string& text);
// These two show a dash for nothing, or for a value that is not finite.
Cell countCell(std::optional<std::int64_t> count);
Cell numberCell(std::optional<double> value, int decimals = 4);
Cell withBar(Cell cell, double share);

struct TableContents {
    QStringList titles;
    QStringList keys;  // one for each row, the same from one refresh to the next
    std::function<Cell(int row, int column)> cell;
};

// Presents any table, asking only for the cells that are looked at.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Role { OrderRole = Qt::UserRole, BarRole, DetailRole };

    using QAbstractTableModel::QAbstractTableModel;

    // With the same rows and columns as before, views keep their state. Otherwise it resets, and returns true.
    bool setContents(TableContents contents);
    const QStringList& keys() const { return m_contents.keys; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    TableContents m_contents;
};

}
