#include "ui/pages/data/rows_model.h"

#include "ui/common/text.h"
#include "ui/pages/data/map_plot.h"

#include <QApplication>

namespace trainyard::ui {
namespace {

QVariant columnAlignment(const RowColumn& column) {
    const bool isNumber = column.heading.type == CellType::Integer || column.heading.type == CellType::Real;
    return ((isNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
}

QFont struckFont() {
    QFont font;
    font.setStrikeOut(true);
    return font;
}

}

QString titleOf(const RowColumn& column) {
    auto name = toQt(column.heading.name);
    if (column.kind == RowColumn::Kind::Other) return name.left(40).simplified();
    return name.left(1).toUpper() + name.mid(1).replace('_', ' ');
}

void RowsModel::present(std::shared_ptr<const FoundRows> found, bool sameRows) {
    if (!sameRows) beginResetModel();
    m_found = std::move(found);
    if (!sameRows)
        endResetModel();
    else if (rowCount() > 0)
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

int RowsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_found ? 0 : static_cast<int>(m_found->shown.size());
}

int RowsModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_found ? 0 : static_cast<int>(m_found->list->columns().size());
}

// A cell may hold megabytes, of which a table or a tooltip shows only the start.
QString RowsModel::textOf(std::size_t row, const RowColumn& column) const {
    constexpr std::size_t mostBytes = 1500;
    auto text = m_found->list->shownCell(row, column);
    if (text.size() <= mostBytes) return toQt(text);
    auto end = mostBytes;
    while (end > 0 && continuesCharacter(text[end])) --end;
    text.resize(end);
    return toQt(text) + "…";
}

QVariant RowsModel::swatchOf(std::size_t row, const RowColumn& column) const {
    const auto& rows = m_found->list->rows();
    if (column.kind != RowColumn::Kind::Answer || rows.files()->answerKind() != AnswerKind::Label) return {};
    const auto labels = rows.labelsOf(row);
    return labels.empty() ? QVariant() : labelColour(labels.front(), QApplication::palette());
}

QVariant RowsModel::data(const QModelIndex& index, int role) const {
    constexpr qsizetype longestInCell = 300;
    constexpr qsizetype longestWithNoTip = 12;
    if (!index.isValid()) return {};
    const auto row = m_found->shown.at(index.row());
    const auto& column = m_found->list->columns().at(index.column());
    const auto isStruck = [&] {
        return m_found->list->rows().isDropped(row) && column.kind != RowColumn::Kind::Status;
    };
    switch (role) {
    case Qt::DisplayRole: return textOf(row, column).left(longestInCell).simplified();
    case Qt::TextAlignmentRole: return columnAlignment(column);
    case Qt::DecorationRole: return swatchOf(row, column);
    case Qt::FontRole: return isStruck() ? struckFont() : QVariant();
    case Qt::ForegroundRole:
        return isStruck() || column.kind == RowColumn::Kind::Line || column.kind == RowColumn::Kind::Split
                   ? QApplication::palette().color(QPalette::PlaceholderText)
                   : QVariant();
    case Qt::ToolTipRole: {
        const auto text = textOf(row, column);
        return text.size() > longestWithNoTip ? plainToolTip(text) : QVariant();
    }
    default: return {};
    }
}

QVariant RowsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
    const auto& column = m_found->list->columns()[section];
    if (role == Qt::TextAlignmentRole) return columnAlignment(column);
    return role == Qt::DisplayRole ? titleOf(column) : QVariant();
}

}
