#include "ui/pages/data/long_table.h"

#include "ui/common/table_style.h"

#include <QHeaderView>
#include <QScrollBar>

#include <algorithm>

namespace trainyard::ui {
namespace {

using PlaceRange = std::pair<std::size_t, std::size_t>;  // from the first to one past the last

// Ascending, and with no place in two of them.
std::vector<PlaceRange> placeRangesOf(const QItemSelection& selection) {
    std::vector<PlaceRange> ranges;
    for (const auto& range : selection)
        if (range.isValid()) ranges.emplace_back(range.top(), range.bottom() + 1);
    std::ranges::sort(ranges);
    std::size_t reached = 0;
    for (auto& [first, end] : ranges) {
        first = std::max(first, reached);
        reached = end = std::max(end, first);
    }
    return ranges;
}

}

LongTable::LongTable(const char* name, const QString& title, QAbstractItemModel& model) {
    setObjectName(name);
    setAccessibleName(title);
    setModel(&model);
    styleAsRows(*this, ExtendedSelection);
    // To paint itself, a header asks whether its whole column is selected, a row at a time.
    horizontalHeader()->setSelectionModel(new QItemSelectionModel(&model, this));
    // A press on it would select that column.
    disconnect(horizontalHeader(), &QHeaderView::sectionPressed, this, nullptr);
    disconnect(horizontalHeader(), &QHeaderView::sectionEntered, this, nullptr);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &LongTable::picked);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, &LongTable::picked);
}

std::vector<std::size_t> LongTable::selectedPlaces() const {
    std::vector<std::size_t> places;
    places.reserve(selectedCount());
    for (const auto& [first, end] : placeRangesOf(selectionModel()->selection()))
        for (auto place = first; place < end; ++place) places.push_back(place);
    return places;
}

std::size_t LongTable::selectedCount() const {
    std::size_t count = 0;
    for (const auto& [first, end] : placeRangesOf(selectionModel()->selection())) count += end - first;
    return count;
}

void LongTable::selectPlace(int place, int column) {
    const int across = horizontalScrollBar()->value();
    const auto index = model()->index(place, column);
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    scrollTo(index);
    horizontalScrollBar()->setValue(across);
}

void LongTable::keyboardSearch(const QString& text) {
    if (!text.isEmpty() && text.front().isPrint() && !text.front().isSpace()) emit typed(text);
}

void LongTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    emit resized();
}

}
