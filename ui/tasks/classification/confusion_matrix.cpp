#include "ui/tasks/classification/confusion_matrix.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace trainyard::ui {
namespace {

constexpr std::size_t mostNamedColumns = 8;
constexpr int fewestMatrixRows = 3;  // a pair of labels, and the others

// Paints a picked cell as any other.
class UnselectedDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        painter->fillRect(option.rect, option.palette.base());  // over the highlight that the view has painted
        auto plain = option;
        plain.state &= ~(QStyle::State_Selected | QStyle::State_HasFocus | QStyle::State_MouseOver);
        QStyledItemDelegate::paint(painter, plain, index);
    }
};

}

void ConfusionModel::present(SharedAnalysis analysis) {
    beginResetModel();
    m_analysis = std::move(analysis);
    m_order = m_analysis ? m_analysis->mistakes.labelsByConfusion() : std::vector<int>();
    if (!numbersColumns()) std::ranges::sort(m_order);
    m_shown = m_order;
    measureCounts();
    endResetModel();
}

void ConfusionModel::measureCounts() {
    m_worst = 1;
    m_largest = m_mistakes = 0;
    if (!m_analysis) return;
    std::vector<std::int64_t> inRow(m_order.size());
    std::vector<std::int64_t> inColumn(m_order.size());
    for (const auto& [cell, rows, reverseRows] : m_analysis->mistakes.confusedPairs()) {
        m_worst = std::max(m_worst, rows);
        m_mistakes += rows + reverseRows;
        inRow[cell.truth] += rows;
        inColumn[cell.predicted] += rows;
        inRow[cell.predicted] += reverseRows;
        inColumn[cell.truth] += reverseRows;
    }
    for (const int label : m_order)
        m_largest = std::max({m_largest, m_analysis->report.labels[label].support, inRow[label], inColumn[label]});
}

void ConfusionModel::limitTo(int rows, std::optional<Mistakes::Cell> wanted) {
    auto shown = m_order;
    if (rows < labelCount()) {
        const auto isWanted = [&](int label) {
            return wanted && (label == wanted->truth || label == wanted->predicted);
        };
        // Labels leave from the end, so the others stay where they are as different pairs are picked.
        for (auto place = shown.size(); place-- > 0 && std::ssize(shown) > rows - 1;)
            if (!isWanted(shown[place])) shown.erase(shown.begin() + static_cast<std::ptrdiff_t>(place));
    }
    if (shown == m_shown) return;
    beginResetModel();
    m_shown = std::move(shown);
    sumOthers();
    endResetModel();
}

void ConfusionModel::sumOthers() {
    std::vector<std::size_t> places(m_order.size(), m_shown.size());
    for (std::size_t place = 0; place < m_shown.size(); ++place) places[m_shown[place]] = place;
    m_takenForOthers.assign(m_shown.size() + 1, 0);
    m_othersTakenFor.assign(m_shown.size() + 1, 0);
    const auto add = [&](int truth, int predicted, std::int64_t rows) {
        if (places[predicted] == m_shown.size()) m_takenForOthers[places[truth]] += rows;
        if (places[truth] == m_shown.size()) m_othersTakenFor[places[predicted]] += rows;
    };
    for (const auto& [cell, rows, reverseRows] : m_analysis->mistakes.confusedPairs()) {
        add(cell.truth, cell.predicted, rows);
        add(cell.predicted, cell.truth, reverseRows);
    }
}

void ConfusionModel::setShowsText(bool shows) { m_showsText = shows; }

bool ConfusionModel::numbersColumns() const { return m_order.size() > mostNamedColumns; }

std::optional<Mistakes::Cell> ConfusionModel::cellAt(const QModelIndex& index) const {
    if (!index.isValid() || isOthers(index.row()) || isOthers(index.column())) return std::nullopt;
    return Mistakes::Cell{m_shown[index.row()], m_shown[index.column()]};
}

QModelIndex ConfusionModel::indexOf(Mistakes::Cell cell) const {
    const auto placeOf = [&](int label) {
        return static_cast<int>(std::ranges::find(m_shown, label) - m_shown.begin());
    };
    return index(placeOf(cell.truth), placeOf(cell.predicted));
}

int ConfusionModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_shown.size()) + (m_shown.size() < m_order.size() ? 1 : 0);
}

Qt::ItemFlags ConfusionModel::flags(const QModelIndex& index) const {
    return cellAt(index) ? QAbstractTableModel::flags(index) : Qt::NoItemFlags;
}

QString ConfusionModel::nameOf(int label) const { return toQt(m_analysis->evaluation.labels.names[label]); }

QString ConfusionModel::titleOf(int section) const {
    return isOthers(section) ? tr("%L1 other labels").arg(m_order.size() - m_shown.size()) : nameOf(m_shown[section]);
}

std::int64_t ConfusionModel::countAt(const QModelIndex& index) const {
    if (const auto cell = cellAt(index)) return m_analysis->mistakes.count(*cell);
    return isOthers(index.column()) ? m_takenForOthers[index.row()] : m_othersTakenFor[index.column()];
}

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
    const qint64 count = countAt(index);
    switch (role) {
    case Qt::DisplayRole: return count > 0 && m_showsText ? QString::number(count) : QVariant();
    case Qt::BackgroundRole:
        if (!cell) return QApplication::palette().color(QPalette::AlternateBase);
        return count > 0 ? shadeOf(*cell) : QVariant();
    case Qt::ForegroundRole: return cell ? QVariant() : QApplication::palette().color(QPalette::PlaceholderText);
    case Qt::TextAlignmentRole: return Qt::Alignment(Qt::AlignCenter).toInt();
    case Qt::ToolTipRole:
    case Qt::AccessibleTextRole: {
        const auto form = cell ? tr("True: %1\nPredicted: %2\nRows: %3") : tr("True: %1\nPredicted: %2\nMistakes: %3");
        const auto text = form.arg(titleOf(index.row()), titleOf(index.column()), QLocale().toString(count));
        return role == Qt::ToolTipRole ? plainToolTip(text) : text;
    }
    default: return {};
    }
}

QVariant ConfusionModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (section < 0 || section >= rowCount({})) return {};
    auto name = titleOf(section);
    const auto number = isOthers(section) ? QString("…") : QString::number(section + 1);
    if (role == Qt::ToolTipRole) return plainToolTip(name);
    if (role != Qt::DisplayRole) return {};
    if (!numbersColumns()) return name;
    return orientation == Qt::Horizontal ? number : name + "  " + number;
}

ConfusionMatrix::ConfusionMatrix() {
    setObjectName("confusion");
    setAccessibleName(tr("Confusion matrix"));
    setModel(&m_model);
    setItemDelegate(new UnselectedDelegate(this));
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setTextElideMode(Qt::ElideNone);
    setCornerButtonEnabled(false);
    for (auto* header : {horizontalHeader(), verticalHeader()}) {
        header->setSectionResizeMode(QHeaderView::Fixed);
        header->setSectionsClickable(false);
        header->setHighlightSections(false);
        header->setMinimumSectionSize(1);
    }
    verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    verticalHeader()->setTextElideMode(Qt::ElideMiddle);
    horizontalHeader()->setFixedHeight(fontMetrics().height() * 7 / 4);  // any lower cuts off underscores
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& selection) {
        viewport()->update();  // the outline reaches past its cell
        if (selection.isEmpty() || m_isFitting) return;
        m_picked = m_model.cellAt(selection.front().topLeft());
        if (m_picked) emit cellPicked(*m_picked);
    });
}

void ConfusionMatrix::present(SharedAnalysis analysis) {
    m_picked.reset();
    m_model.present(std::move(analysis));
    fitCells();
}

void ConfusionMatrix::setWhole(bool whole) {
    m_whole = whole;
    fitCells();
}

void ConfusionMatrix::pointAt(Mistakes::Cell cell) {
    if (std::exchange(m_picked, cell) == cell) return;
    fitCells();
    emit cellPicked(cell);
}

int ConfusionMatrix::widthOfNames() const {
    const int unit = fontMetrics().height();
    const int most = std::min(unit * 17, contentsRect().width() * 2 / 5);
    int widest = m_model.numbersColumns() ? unit * 6 : unit;  // room for the title of the other labels
    for (int label = 0; label < m_model.labelCount() && widest < most; ++label)
        widest = std::max(widest, fontMetrics().horizontalAdvance(m_model.nameOf(label).left(100)));
    return std::min(most, widest + unit * (m_model.numbersColumns() ? 3 : 1));
}

void ConfusionMatrix::fitCells() {
    if (m_isFitting) return;
    const QScopedValueRollback fitting(m_isFitting, true);
    const int unit = fontMetrics().height();
    const int labels = std::max(1, m_model.labelCount());
    const auto widthOf = [&](qint64 count) {
        return fontMetrics().horizontalAdvance(QString::number(std::max<qint64>(99, count)));
    };
    const int digits = widthOf(m_model.largestCount());
    const int names = widthOfNames();
    QSize room = contentsRect().size() - QSize(names, horizontalHeader()->maximumHeight());
    const auto mostRows = [&] {
        return std::max(fewestMatrixRows, std::min(room.width() / (digits + unit / 2), room.height() / (unit * 5 / 4)));
    };
    const bool wasLarge = std::exchange(m_isLarge, labels > mostRows());
    const bool shrunk = m_whole && m_isLarge;
    // Only the column of the other labels has to be as wide as the sum of all mistakes.
    const int extra = m_isLarge && !shrunk ? std::max(0, widthOf(m_model.mistakeCount()) - digits) : 0;
    room = shrunk ? contentsRect().size() : room - QSize(extra, 0);
    const int rows = m_isLarge && !shrunk ? mostRows() : labels;
    const auto cell =
        QSize(room.width() / rows, room.height() / rows).boundedTo({unit * 12, unit * 8}).expandedTo({1, 1});

    m_model.limitTo(rows, m_picked);
    m_model.setShowsText(!shrunk || (cell.height() >= unit && cell.width() >= digits));
    setShowGrid(cell.height() >= unit);
    for (auto* header : {horizontalHeader(), verticalHeader()}) header->setVisible(!shrunk);
    verticalHeader()->setFixedWidth(names);
    horizontalHeader()->setTextElideMode(m_model.numbersColumns() ? Qt::ElideNone : Qt::ElideRight);
    horizontalHeader()->setDefaultSectionSize(cell.width());
    verticalHeader()->setDefaultSectionSize(cell.height());
    for (int column = 0; column < m_model.columnCount({}) && !shrunk; ++column)
        setColumnWidth(column, cell.width() + (column == rows - 1 ? extra : 0));
    updateGeometries();
    if (m_picked) setCurrentIndex(m_model.indexOf(*m_picked));
    if (wasLarge != m_isLarge) emit isLargeChanged(m_isLarge);
}

void ConfusionMatrix::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (!m_picked) return;
    // A cell of a few pixels is ringed from outside, so that its shade still shows.
    const auto cell = visualRect(m_model.indexOf(*m_picked));
    const int margin = cell.height() < fontMetrics().height() ? 2 : -1;
    QPainter painter(viewport());
    painter.setPen(QPen(palette().color(QPalette::Text), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(cell.adjusted(-margin, -margin, margin + 1, margin + 1));
}

void ConfusionMatrix::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitCells();
}

}
