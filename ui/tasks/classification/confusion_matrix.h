#pragma once

#include "core/tasks/classification/analysis.h"

#include <QAbstractTableModel>
#include <QTableView>

namespace trainyard::ui {

using SharedAnalysis = std::shared_ptr<const Analysis>;

// True labels down and predicted ones across. With many, the most confused come first and next to each other, and the
// columns go by the rows' numbers. The labels that there is no room for are summed in a last row and column.
class ConfusionModel : public QAbstractTableModel {
    Q_OBJECT

public:
    void present(SharedAnalysis analysis);
    // Has at most this many rows, with the labels of `wanted` among them.
    void limitTo(int rows, std::optional<Mistakes::Cell> wanted);
    void setShowsText(bool shows);

    int labelCount() const { return static_cast<int>(m_order.size()); }
    // No cell has more, but for the last, where the other labels' mistakes among themselves are summed.
    std::int64_t largestCount() const { return m_largest; }
    std::int64_t mistakeCount() const { return m_mistakes; }
    QString nameOf(int label) const;
    bool numbersColumns() const;
    // Nothing in the row or the column of the other labels.
    std::optional<Mistakes::Cell> cellAt(const QModelIndex& index) const;
    QModelIndex indexOf(Mistakes::Cell cell) const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override { return rowCount(parent); }
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    bool isOthers(int section) const { return section >= std::ssize(m_shown); }
    void measureCounts();
    void sumOthers();
    std::int64_t countAt(const QModelIndex& index) const;
    QColor shadeOf(Mistakes::Cell cell) const;
    QString titleOf(int section) const;

    SharedAnalysis m_analysis;
    std::vector<int> m_order;  // all labels
    std::vector<int> m_shown;
    // For each row, the mistakes that lie in the last column; and for each column, those in the last row.
    std::vector<std::int64_t> m_takenForOthers;
    std::vector<std::int64_t> m_othersTakenFor;
    std::int64_t m_worst = 1;
    std::int64_t m_largest = 0;
    std::int64_t m_mistakes = 0;
    bool m_showsText = true;
};

// It fits its pane, and outlines the picked cell, since a fill would read as a count.
class ConfusionMatrix : public QTableView {
    Q_OBJECT

public:
    ConfusionMatrix();

    void present(SharedAnalysis analysis);
    // Shrinks the cells until every label has its own.
    void setWhole(bool whole);
    // Whether the labels do not all fit with their names and counts.
    bool isLarge() const { return m_isLarge; }
    void pointAt(Mistakes::Cell cell);

signals:
    void cellPicked(trainyard::Mistakes::Cell cell);
    void isLargeChanged(bool large);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    int widthOfNames() const;
    void fitCells();

    ConfusionModel m_model;
    std::optional<Mistakes::Cell> m_picked;
    bool m_whole = false;
    bool m_isLarge = false;
    bool m_isFitting = false;
};

}
