#pragma once

#include "ui/common/table_model.h"

#include <QTableView>

#include <memory>

class QLabel;
class QToolButton;

namespace trainyard::ui {

class SortedRows;

// A table that sorts and filters, says what belongs in it while it is empty, and keeps its selection over a refresh.
class DataTable : public QTableView {
    Q_OBJECT

public:
    DataTable(const char* name, const QString& title);

    void setContents(TableContents contents);
    // This column gets the spare room, and is the first to shrink.
    void setWideColumn(int column) { m_wideColumn = column; }
    // The first few columns hold sentences: they wrap, and share the spare room equally.
    void setProseColumns(int count);
    // Keeps the first row selected until the user picks another.
    void followFirstRow() { m_followsFirstRow = true; }
    void setEmptyState(const QString& text, QAction* remedy = nullptr);
    // Shows the rows that have all of these words somewhere.
    void setFilter(const QString& words);
    // For the context menu. Their keys then work only while the table has the focus.
    void setRowActions(const QList<QAction*>& actions);

    QStringList selectedKeys() const;
    void selectKeys(const QStringList& keys);
    TableModel& source() { return m_model; }

signals:
    void picked();

protected:
    QList<int> selectedRows() const;
    // May change the widths that the columns are about to get.
    virtual void adjustWidths(QList<int>& /*widths*/) {}
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void fitColumns();
    void fitProse();
    void showEmptyState();

    TableModel m_model;
    SortedRows* m_sorted;
    QLabel* m_emptyLabel;
    QToolButton* m_remedy = nullptr;
    QString m_emptyText;
    int m_wideColumn = 0;
    int m_proseColumns = 0;
    bool m_followsFirstRow = false;
    bool m_pickedByUser = false;
    bool m_refreshing = false;
    bool m_sizedByUser = false;
};

template <typename Row>
class TableOf : public DataTable {
public:
    struct Column {
        QString title;
        std::function<Cell(const Row&)> cell;
    };
    using Columns = std::vector<Column>;

    using DataTable::DataTable;

    // Without `keyOf`, a row is known by its position.
    void setRows(std::vector<Row> rows, Columns columns, const std::function<QString(const Row&)>& keyOf = {}) {
        m_rows = std::make_shared<std::vector<Row>>(std::move(rows));
        TableContents contents;
        for (const auto& column : columns) contents.titles << column.title;
        for (const auto& row : *m_rows) contents.keys << (keyOf ? keyOf(row) : QString::number(contents.keys.size()));
        contents.cell = [rows = m_rows, columns = std::move(columns)](int row, int column) {
            return columns.at(column).cell(rows->at(row));
        };
        setContents(std::move(contents));
    }

    std::vector<Row> selection() const {
        std::vector<Row> rows;
        for (const int row : selectedRows()) rows.push_back(m_rows->at(row));
        return rows;
    }

    // Nothing unless just one row is selected.
    std::optional<Row> selected() const {
        const auto rows = selectedRows();
        return rows.size() == 1 ? std::optional(m_rows->at(rows.front())) : std::nullopt;
    }

private:
    std::shared_ptr<const std::vector<Row>> m_rows;
};

}
