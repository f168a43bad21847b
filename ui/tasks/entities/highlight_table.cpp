#include "ui/tasks/entities/highlight_table.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTimer>
#include <QtMath>

#include <utility>

namespace trainyard::ui {
namespace {

class HighlightDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, painter, option.widget);
        QTextLayout layout;
        const int height = layOut(layout, option, index);
        painter->save();
        painter->setClipRect(option.rect);
        painter->setPen(option.palette.color(option.state.testFlag(QStyle::State_Selected) ? QPalette::HighlightedText
                                                                                           : QPalette::Text));
        layout.draw(painter, option.rect.topLeft() + QPoint(padding, std::max(0, option.rect.height() - height) / 2));
        painter->restore();
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QTextLayout layout;
        return {option.rect.width(), layOut(layout, option, index)};
    }

private:
    static constexpr int padding = 6;

    // Returns the height.
    static int layOut(QTextLayout& layout, const QStyleOptionViewItem& option, const QModelIndex& index) {
        const auto formatted =
            withTypeNames(index.data(TableModel::DetailRole).value<HighlightedText>(), option.palette, option.font);
        QTextOption wrapping;
        wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        layout.setText(formatted.text);
        layout.setFont(option.font);
        layout.setTextOption(wrapping);
        layout.setFormats(formatted.formats);
        double height = 0;
        layout.beginLayout();
        for (auto line = layout.createLine(); line.isValid(); line = layout.createLine()) {
            line.setLineWidth(std::max(1, option.rect.width() - 2 * padding));
            line.setPosition({0, height + 1});
            height += line.height() + 2;
        }
        layout.endLayout();
        return qCeil(height);
    }
};

}

Cell highlightedCell(const HighlightedText& highlighted, std::string_view whole) {
    constexpr std::size_t longestTip = 1200;
    auto cell = textCell(highlighted.text);
    cell.tip = highlight(whole, {}, TypeColours(), contextAround(whole, {}, longestTip)).text;
    cell.detail = QVariant::fromValue(highlighted);
    return cell;
}

HighlightTable::HighlightTable(const char* name, const QString& title, int highlightedColumns) : TableOf(name, title) {
    setProseColumns(highlightedColumns);
    verticalHeader()->setDefaultSectionSize(fontMetrics().lineSpacing() * 2);
    auto* delegate = new HighlightDelegate(this);
    for (int column = 0; column < highlightedColumns; ++column) setItemDelegateForColumn(column, delegate);
}

// Scrolling, sorting, resizing and new rows all lead to a paint, so the rows are fitted after one.
void HighlightTable::paintEvent(QPaintEvent* event) {
    TableOf::paintEvent(event);
    if (!std::exchange(m_fitIsPending, true)) QTimer::singleShot(0, this, [this] { fitVisibleRows(); });
}

void HighlightTable::fitVisibleRows() {
    m_fitIsPending = false;
    for (int row = rowAt(0); row >= 0 && row < model()->rowCount() && rowViewportPosition(row) < viewport()->height();
         ++row)
        setRowHeight(row, sizeHintForRow(row) + fontMetrics().height() / 2);
}

}
