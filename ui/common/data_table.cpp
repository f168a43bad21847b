#include "ui/common/data_table.h"

#include "ui/common/table_style.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace trainyard::ui {

class SortedRows final : public QSortFilterProxyModel {
public:
    using QSortFilterProxyModel::QSortFilterProxyModel;

    void setWords(const QString& words) {
        m_words = words.split(' ', Qt::SkipEmptyParts);
        invalidate();
    }

protected:
    bool filterAcceptsRow(int row, const QModelIndex& /*parent*/) const override {
        if (m_words.isEmpty()) return true;
        QString text;
        for (int column = 0; column < sourceModel()->columnCount(); ++column)
            text += sourceModel()->index(row, column).data().toString() + ' ';
        return std::ranges::all_of(m_words,
                                   [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    }

    bool lessThan(const QModelIndex& left, const QModelIndex& right) const override {
        const auto first = left.data(TableModel::OrderRole);
        const auto second = right.data(TableModel::OrderRole);
        if (first.isValid() != second.isValid()) return first.isValid() == (sortOrder() == Qt::AscendingOrder);
        if (first.typeId() != second.typeId()) return first.typeId() < second.typeId();
        if (first.typeId() == QMetaType::Double) return first.toDouble() < second.toDouble();
        return first.toString().compare(second.toString(), Qt::CaseInsensitive) < 0;
    }

private:
    QStringList m_words;
};

namespace {

class BarDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = option.rect.adjusted(2, 3, -2, -3);
        bar.setWidth(bar.width() * std::clamp(index.data(TableModel::BarRole).toDouble(), 0.0, 1.0));
        if (bar.width() > 0) painter->fillRect(bar, translucent(option.palette.color(QPalette::Link), 50));
    }
};

}

DataTable::DataTable(const char* name, const QString& title)
    : m_sorted(new SortedRows(this)), m_emptyLabel(wrapping(makeLabel({}, Tone::Muted))) {
    setObjectName(name);
    setAccessibleName(title);
    m_sorted->setSourceModel(&m_model);
    setModel(m_sorted);
    setItemDelegate(new BarDelegate(this));
    styleAsRows(*this, SingleSelection);
    horizontalHeader()->setResizeContentsPrecision(40);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    horizontalHeader()->setSortIndicatorClearable(true);
    setSortingEnabled(true);

    m_emptyLabel->setObjectName(objectName() + "Empty");
    m_emptyLabel->setAlignment(Qt::AlignCenter);
    auto* layout = new QVBoxLayout(viewport());
    layout->addStretch();
    layout->addWidget(m_emptyLabel);
    layout->addStretch();

    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (m_refreshing) return;
        m_pickedByUser = true;
        emit picked();
    });
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, &DataTable::fitColumns);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, [this] {
        m_sizedByUser = m_sizedByUser || (!m_refreshing && horizontalHeader()->cursor().shape() == Qt::SplitHCursor);
    });
}

void DataTable::setContents(TableContents contents) {
    const auto before = selectedKeys();
    {
        const QScopedValueRollback refreshing(m_refreshing, true);
        const QPoint scrolled(horizontalScrollBar()->value(), verticalScrollBar()->value());
        const auto sortedBy =
            m_model.headerData(horizontalHeader()->sortIndicatorSection(), Qt::Horizontal, Qt::DisplayRole);
        const auto sortColumn = sortedBy.isValid() ? contents.titles.indexOf(sortedBy.toString()) : -1;
        if (m_model.setContents(std::move(contents))) {
            sortByColumn(static_cast<int>(sortColumn), horizontalHeader()->sortIndicatorOrder());  // it may have moved
            selectKeys(before);
            updateGeometries();
            horizontalScrollBar()->setValue(scrolled.x());
            verticalScrollBar()->setValue(scrolled.y());
        }
        m_pickedByUser = m_pickedByUser && (before.isEmpty() || !selectedKeys().isEmpty()) && !m_model.keys().isEmpty();
        if (m_followsFirstRow && !m_pickedByUser) selectKeys(m_model.keys().mid(0, 1));
    }
    fitColumns();
    showEmptyState();
    if (selectedKeys() != before) emit picked();
}

void DataTable::setEmptyState(const QString& text, QAction* remedy) {
    m_emptyText = text;
    if (remedy && !m_remedy) {
        m_remedy = buttonFor(remedy);
        static_cast<QVBoxLayout*>(viewport()->layout())->insertWidget(2, m_remedy, 0, Qt::AlignCenter);
    }
    showEmptyState();
}

void DataTable::showEmptyState() {
    const bool hasRows = !m_model.keys().isEmpty();
    m_emptyLabel->setText(hasRows ? tr("Nothing matches the filter.") : m_emptyText);
    m_emptyLabel->setVisible(m_sorted->rowCount() == 0);
    horizontalHeader()->setVisible(hasRows);
    if (m_remedy) m_remedy->setVisible(!hasRows);
}

void DataTable::setFilter(const QString& words) {
    m_sorted->setWords(words);
    showEmptyState();
    emit picked();
}

void DataTable::setRowActions(const QList<QAction*>& actions) {
    for (auto* action : actions) {
        action->setShortcutContext(Qt::WidgetShortcut);
        addAction(action);
    }
    setContextMenuPolicy(Qt::ActionsContextMenu);
}

QList<int> DataTable::selectedRows() const {
    QList<int> rows;
    for (const auto& range : selectionModel()->selection())
        for (int row = range.top(); range.isValid() && row <= range.bottom(); ++row)
            rows << m_sorted->mapToSource(m_sorted->index(row, 0)).row();
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
}

QStringList DataTable::selectedKeys() const {
    QStringList keys;
    for (const int row : selectedRows()) keys << m_model.keys().at(row);
    return keys;
}

void DataTable::selectKeys(const QStringList& keys) {
    const QSet wanted(keys.begin(), keys.end());
    QItemSelection selection;
    for (int row = 0; row < m_model.keys().size() && !wanted.isEmpty(); ++row)
        if (wanted.contains(m_model.keys().at(row)))
            if (const auto index = m_sorted->mapFromSource(m_model.index(row, 0)); index.isValid())
                selection.select(index, index);
    if (!selection.isEmpty())
        selectionModel()->setCurrentIndex(selection.front().topLeft(), QItemSelectionModel::NoUpdate);
    selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void DataTable::setProseColumns(int count) {
    m_proseColumns = count;
    setWordWrap(true);
    setVerticalScrollMode(ScrollPerPixel);
    verticalHeader()->setDefaultSectionSize(fontMetrics().lineSpacing() * 9 / 2);
}

void DataTable::fitProse() {
    constexpr int mostMeasuredRows = 100;
    const int unit = fontMetrics().height();
    const int columns = m_sorted->columnCount();
    int spare = viewport()->width();
    for (int column = m_proseColumns; column < columns; ++column) {
        int widest = fontMetrics().horizontalAdvance(m_sorted->headerData(column, Qt::Horizontal).toString());
        for (int row = 0; row < std::min(m_sorted->rowCount(), mostMeasuredRows); ++row)
            widest = std::max(widest, fontMetrics().horizontalAdvance(m_sorted->index(row, column).data().toString()));
        setColumnWidth(column, std::clamp(widest + unit * 3 / 2, unit * 5, unit * 10));
        spare -= columnWidth(column);
    }
    for (int column = 0; column < m_proseColumns; ++column)
        setColumnWidth(column, std::max(spare / m_proseColumns, unit * 8));
    for (int row = 0; m_sorted->rowCount() <= mostMeasuredRows && row < m_sorted->rowCount(); ++row)
        setRowHeight(row, sizeHintForRow(row) + unit / 2);
}

void DataTable::fitColumns() {
    if (m_sizedByUser || !isVisible()) return;
    const QScopedValueRollback refreshing(m_refreshing, true);
    if (m_proseColumns > 0) {
        fitProse();
        return;
    }
    const int unit = fontMetrics().height();
    const int columns = m_sorted->columnCount();
    int spare = viewport()->width();
    QList<int> wanted;
    QList<int> widths;
    for (int column = 0; column < columns; ++column) {
        const int title =
            fontMetrics().horizontalAdvance(m_model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
        wanted << std::max(sizeHintForColumn(column) + 2,
                           title + unit * (column == horizontalHeader()->sortIndicatorSection() ? 2 : 1));
        widths << std::min(wanted.back(), unit * (column == m_wideColumn ? 24 : 13));
        spare -= widths.back();
    }
    const auto widen = [&](int column, int by) {
        widths[column] += by;
        spare -= by;
    };
    const auto fill = [&](int column) { widen(column, std::min(spare, wanted[column] - widths[column])); };
    for (int column = 0; column < columns && spare > 0; ++column)
        if (column != m_wideColumn) fill(column);
    // Where there has to be a scroll bar anyway, squeezing gains nothing.
    if (m_wideColumn < columns && widths[m_wideColumn] + spare >= std::min(widths[m_wideColumn], unit * 8))
        fill(m_wideColumn);
    for (int column = 0; column < columns && spare > 0; ++column)
        widen(column, std::min(spare / (columns - column), unit * 3));
    if (m_wideColumn < columns && spare > 0) widen(m_wideColumn, spare);
    adjustWidths(widths);
    for (int column = 0; column < columns; ++column) setColumnWidth(column, widths.at(column));
}

void DataTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
}

void DataTable::showEvent(QShowEvent* event) {
    QTableView::showEvent(event);
    fitColumns();
}

}
