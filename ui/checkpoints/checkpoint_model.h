#pragma once

#include "core/store/checkpoints.h"

#include <QAbstractTableModel>

namespace trainyard::ui {

class CheckpointModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Rank, Name, Value, Kind, Epoch, Step, Size, Resumable, ColumnCount };
    static constexpr int SortRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    void setCheckpoints(Checkpoints checkpoints);
    const Checkpoints& checkpoints() const { return m_checkpoints; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    Checkpoints m_checkpoints;
};

}
