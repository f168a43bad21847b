#include "ui/pages/data/rows_table.h"

#include "ui/common/text.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>

namespace trainyard::ui {

RowsTable::RowsTable(RowsModel& model) : LongTable("dataRows", tr("The rows of the data"), model), m_model(model) {
    auto* header = horizontalHeader();
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorShown(true);
    header->setSortIndicatorClearable(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(this, &QTableView::doubleClicked, this, &RowsTable::editWanted);
    connect(this, &LongTable::resized, this, &RowsTable::fitColumns);
    connect(header, &QHeaderView::sectionResized, this, [this, header] {
        m_sizedByUser = m_sizedByUser || (!m_fitting && header->cursor().shape() == Qt::SplitHCursor);
    });
}

void RowsTable::forgetColumns() {
    m_sizedByUser = false;
    const QSignalBlocker quiet(horizontalHeader());
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
}

// It goes by all the data and not by the rows that are found, so that the columns stay put while the user types.
// 0 for a column of sentences, which takes what is left.
int RowsTable::widthWanted(int column) const {
    using Kind = RowColumn::Kind;
    // Fewer for a file of hundreds of columns, which would stall the window.
    const auto mostMeasured = static_cast<std::size_t>(std::clamp(600 / m_model.columnCount(), 1, 60));
    const auto& list = *m_model.found()->list;
    const auto& spec = list.columns()[column];
    const auto answerKind = list.rows().files()->answerKind();
    if (spec.kind == Kind::Text || spec.kind == Kind::Context ||
        (spec.kind == Kind::Answer && answerKind == AnswerKind::Other))
        return 0;
    const int unit = fontMetrics().height();
    if (spec.kind == Kind::Status) return unit * (list.rows().counts().relabelled > 0 ? 7 : 5);
    const auto measure = [&](const std::string& text) {
        return fontMetrics().horizontalAdvance(toQt(text.substr(0, 80)));
    };
    int widest = spec.kind == Kind::Line ? measure(std::to_string(list.size())) : 0;
    for (std::size_t row = 0; row < list.size(); row += 1 + list.size() / mostMeasured)
        widest = std::max(widest, measure(list.shownCell(row, spec)));
    if (spec.kind == Kind::Answer && answerKind == AnswerKind::Label) widest += unit * 4 / 3;  // for the swatch
    const int title = fontMetrics().horizontalAdvance(titleOf(spec)) + unit * 3 / 2;
    const int most = spec.kind == Kind::Answer ? std::max(unit * 10, viewport()->width() * 2 / 7) : unit * 8;
    return std::max(title, std::min(widest + unit, most));
}

void RowsTable::fitColumns() {
    if (m_sizedByUser || !m_model.found()) return;
    const QScopedValueRollback fitting(m_fitting, true);
    std::vector<int> widths(m_model.columnCount());
    int spare = viewport()->width();
    for (int column = 0; column < m_model.columnCount(); ++column) {
        widths[column] = widthWanted(column);
        spare -= widths[column];
    }
    const auto sentences = std::max(1, static_cast<int>(std::ranges::count(widths, 0)));
    const int share = std::max(spare / sentences, fontMetrics().height() * (sentences == 1 ? 15 : 9));
    for (int column = 0; column < m_model.columnCount(); ++column)
        setColumnWidth(column, widths[column] > 0 ? widths[column] : share);
}

void RowsTable::sortByCurrentColumn() {
    auto* header = horizontalHeader();
    const int column = currentIndex().column();
    if (header->sortIndicatorSection() != column)
        header->setSortIndicator(column, Qt::AscendingOrder);
    else if (header->sortIndicatorOrder() == Qt::AscendingOrder)
        header->setSortIndicator(column, Qt::DescendingOrder);
    else
        header->setSortIndicator(-1, Qt::AscendingOrder);
}

// Return is no shortcut, since that would take it from a dialog that is not yet the active window.
void RowsTable::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
        LongTable::keyPressEvent(event);
    else if (!event->isAutoRepeat() && !event->modifiers().testFlag(Qt::ControlModifier))
        emit editWanted();
}

std::optional<std::size_t> RowsTable::currentRow() const {
    const auto index = currentIndex();
    return index.isValid() ? std::optional(m_model.found()->shown.at(index.row())) : std::nullopt;
}

std::vector<std::size_t> RowsTable::selectedRows() const {
    auto rows = selectedPlaces();
    for (auto& row : rows) row = m_model.found()->shown.at(row);
    return rows;
}

}
