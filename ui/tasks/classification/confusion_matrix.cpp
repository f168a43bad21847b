#include "ui/tasks/classification/confusion_matrix.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QHeaderView>

#include <numeric>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostNamedColumns = 8;

}

void ConfusionModel::present(SharedAnalysis analysis) {
    beginResetModel();
    m_analysis = std::move(analysis);
    m_order = m_analysis ? m_analysis->mistakes.labelsByConfusion() : std::vector<int>();
    if (!numbersColumns()) std::ranges::sort(m_order);
    m_worst = 1;
    if (m_analysis)
        for (const auto& pair : m_analysis->mistakes.confusedPairs()) m_worst = std::max(m_worst, pair.rows);
    endResetModel();
}

void ConfusionModel::setShowsText(bool shows) { m_showsText = shows; }

bool ConfusionModel::numbersColumns() const { return m_order.size() > mostNamedColumns; }

QModelIndex ConfusionModel::indexOf(Mistakes::Cell cell) const {
    const auto placeOf = [&](int label) {
        return static_cast<int>(std::ranges::find(m_order, label) - m_order.begin());
    };
    return index(placeOf(cell.truth), placeOf(cell.predicted));
}

int ConfusionModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_order.size());
}

QString ConfusionModel::nameOf(int label) const { return toQt(m_analysis->evaluation.labels.names[label]); }

// Mistakes are shaded on their own scale, since the counts on the diagonal are far larger.
QColor ConfusionModel::shadeOf(Mistakes::Cell cell) const {
    const bool right = cell.truth == cell.predicted;
    const double share = right ? m_analysis->report.labels[cell.truth].recall
                               : static_cast<double>(m_analysis->mistakes.count(cell)) / static_cast<double>(m_worst);
    return translucent(seriesColour(right ? 2 : 1, QApplication::palette()),
                       qRound(right ? 15 + 65 * share : 45 + 140 * share));
}

QVariant ConfusionModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const auto cell = cellAt(index);
    const qint64 count = m_analysis->mistakes.count(cell);
    switch (role) {
    case Qt::DisplayRole: return count > 0 && m_showsText ? QString::number(count) : QVariant();
    case Qt::BackgroundRole: return count > 0 ? shadeOf(cell) : QVariant();
    case Qt::TextAlignmentRole: return Qt::Alignment(Qt::AlignCenter).toInt();
    case Qt::ToolTipRole:
    case Qt::AccessibleTextRole: {
        const auto text = tr("True: %1\nPredicted: %2\nRows: %3")
                              .arg(nameOf(cell.truth), nameOf(cell.predicted), QLocale().toString(count));
        return role == Qt::ToolTipRole ? plainToolTip(text) : text;
    }
    default: return {};
    }
}

QVariant ConfusionModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (section < 0 || section >= rowCount({})) return {};
    auto name = nameOf(m_order[section]);
    const auto number = QString::number(section + 1);
    if (role == Qt::ToolTipRole) return plainToolTip(name);
    if (role != Qt::DisplayRole) return {};
    if (!numbersColumns()) return name;
    return orientation == Qt::Horizontal ? number : name + "  " + number;
}

ConfusionMatrix::ConfusionMatrix() {
    setObjectName("confusion");
    setAccessibleName(tr("Confusion matrix"));
    setModel(&m_model);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setTextElideMode(Qt::ElideNone);
    setCornerButtonEnabled(false);
    for (auto* header : {horizontalHeader(), verticalHeader()}) {
        header->setSectionResizeMode(QHeaderView::Fixed);
        header->setSectionsClickable(false);
        header->setMinimumSectionSize(1);
    }
    verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    verticalHeader()->setTextElideMode(Qt::ElideMiddle);
    verticalHeader()->setMaximumWidth(fontMetrics().height() * 17);
    horizontalHeader()->setTextElideMode(Qt::ElideRight);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& selection) {
        if (!selection.isEmpty()) emit cellPicked(m_model.cellAt(selection.front().topLeft()));
    });
}

void ConfusionMatrix::present(SharedAnalysis analysis) {
    m_model.present(std::move(analysis));
    sizeCells();
}

void ConfusionMatrix::setWhole(bool whole) {
    m_whole = whole;
    sizeCells();
}

void ConfusionMatrix::pointAt(Mistakes::Cell cell) { setCurrentIndex(m_model.indexOf(cell)); }

void ConfusionMatrix::sizeCells() {
    const int unit = fontMetrics().height();
    const int labels = std::max(1, m_model.rowCount({}));
    const QSize room = contentsRect().size();
    const bool shrunk = m_whole && m_model.numbersColumns();
    QSize cell(unit * 2 + 4, unit * 3 / 2 + 4);
    if (shrunk) cell = QSize(room.width() / labels, room.height() / labels).expandedTo({1, 1});
    if (!m_model.numbersColumns())
        cell = QSize((room.width() - verticalHeader()->sizeHint().width() - unit) / labels,
                     (room.height() - 2 * unit) / labels)
                   .boundedTo({unit * 12, unit * 8})
                   .expandedTo(cell);
    m_model.setShowsText(cell.height() >= unit);
    setShowGrid(cell.height() >= unit);
    for (auto* header : {horizontalHeader(), verticalHeader()}) header->setVisible(!shrunk);
    horizontalHeader()->setTextElideMode(m_model.numbersColumns() ? Qt::ElideNone : Qt::ElideRight);
    horizontalHeader()->setDefaultSectionSize(cell.width());
    verticalHeader()->setDefaultSectionSize(cell.height());
    updateGeometries();
}

void ConfusionMatrix::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    sizeCells();
}

}
