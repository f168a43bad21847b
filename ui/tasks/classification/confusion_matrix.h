#pragma once

#include "core/tasks/classification/analysis.h"

#include <QAbstractTableModel>
#include <QTableView>

namespace trainyard::ui {

using SharedAnalysis = std::shared_ptr<const Analysis>;

// True labels down and predicted ones across. With many, the most confused come first and next to each other, so the
// top left corner holds what matters, and the columns go by the rows' numbers.
class ConfusionModel : public QAbstractTableModel {
    Q_OBJECT

public:
    void present(SharedAnalysis analysis);
    void setShowsText(bool shows);
    Mistakes::Cell cellAt(const QModelIndex& index) const {
        return {m_order.at(index.row()), m_order.at(index.column())};
    }
    QModelIndex indexOf(Mistakes::Cell cell) const;
    bool numbersColumns() const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override { return rowCount(parent); }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QColor shadeOf(Mistakes::Cell cell) const;
    QString nameOf(int label) const;

    SharedAnalysis m_analysis;
    std::vector<int> m_order;
    std::int64_t m_worst = 1;
    bool m_showsText = true;
};

class ConfusionMatrix : public QTableView {
    Q_OBJECT

public:
    ConfusionMatrix();

    void present(SharedAnalysis analysis);
    // Shrinks the cells until all are in view.
    void setWhole(bool whole);
    bool isLarge() const { return m_model.numbersColumns(); }
    void pointAt(Mistakes::Cell cell);

signals:
    void cellPicked(trainyard::Mistakes::Cell cell);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void sizeCells();

    ConfusionModel m_model;
    bool m_whole = false;
};

}
