#include "ui/common/table_model.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QLocale>

#include <cmath>

namespace trainyard::ui {
namespace {

constexpr qsizetype longestShown = 300;
constexpr qsizetype longestWithoutTip = 24;

Cell missingNumber() { return {.text = "–", .numeric = true}; }

QVariant alignmentOf(const Cell& cell) {
    return ((cell.numeric ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
}

}

Cell textCell(const QString& text) { return {text, text}; }

Cell textCell(const std::string& text) { return textCell(toQt(text)); }

Cell countCell(std::optional<std::int64_t> count) {
    return count ? numberCell(static_cast<double>(*count), 0) : missingNumber();
}

Cell numberCell(std::optional<double> value, int decimals) {
    return value && std::isfinite(*value) ? Cell{QLocale().toString(*value, 'f', decimals), *value, true}
                                          : missingNumber();
}

Cell withBar(Cell cell, double share) {
    cell.bar = std::isfinite(share) ? share : 0;
    return cell;
}

bool TableModel::setContents(TableContents contents) {
    const bool reshaped = contents.titles != m_contents.titles || contents.keys != m_contents.keys;
    if (reshaped) beginResetModel();
    m_contents = std::move(contents);
    if (reshaped)
        endResetModel();
    else if (rowCount({}) > 0 && columnCount({}) > 0)
        emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
    return reshaped;
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_contents.keys.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_contents.titles.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const auto cell = [&] { return m_contents.cell(index.row(), index.column()); };
    switch (role) {
    case Qt::DisplayRole: return cell().text.left(longestShown).simplified();
    case Qt::TextAlignmentRole: return alignmentOf(cell());
    case OrderRole: return cell().order;
    case BarRole: return cell().bar;
    case DetailRole: return cell().detail;
    case Qt::DecorationRole: {
        const int colour = cell().colour;
        return colour < 0 ? QVariant() : seriesColour(colour, QApplication::palette());
    }
    case Qt::ToolTipRole: {
        const auto shown = cell();
        if (!shown.tip.isEmpty()) return plainToolTip(shown.tip);
        return shown.text.size() > longestWithoutTip ? plainToolTip(shown.text.left(4 * longestShown)) : QVariant();
    }
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
    if (role == Qt::TextAlignmentRole) return alignmentOf(rowCount({}) > 0 ? m_contents.cell(0, section) : Cell());
    return role == Qt::DisplayRole ? m_contents.titles.at(section) : QVariant();
}

}
