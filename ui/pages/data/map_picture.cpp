#include "ui/pages/data/map_picture.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"

#include <algorithm>
#include <map>

namespace trainyard::ui {
namespace {

// Only an added row's number can have changed since the map was made.
std::optional<std::size_t> presentNumberOf(std::size_t row, const CorrectedRows& then, const CorrectedRows& now) {
    if (!then.isAdded(row)) return row;
    const auto found = now.find(then.key(row));
    return found.empty() ? std::nullopt : std::optional(found.front());
}

// Of several labels the rarest, which says most about the row.
void colourByLabel(ColouredMap& map, const CorrectedRows& rows) {
    std::vector<int> counts(rows.labels().names.size());
    for (const auto row : map.rows)
        for (const int label : rows.labelsOf(row)) ++counts[label];
    for (std::size_t i = 0; i < map.rows.size(); ++i) {
        const auto labels = rows.labelsOf(map.rows[i]);
        map.picture.points[i].colour =
            labels.empty() ? -1 : std::ranges::min(labels, {}, [&](int label) { return counts[label]; });
    }
}

// By rank, so that one outlier does not take up the scale.
void colourByScore(ColouredMap& map, const CorrectedRows& rows) {
    std::vector<double> scores;
    scores.reserve(map.rows.size());
    for (const auto row : map.rows) scores.push_back(parseNumber(rows.answerOf(row).at(0)).value_or(0));
    auto sorted = scores;
    std::ranges::sort(sorted);
    map.picture.coloursAreScale = true;
    for (std::size_t i = 0; i < scores.size(); ++i) {
        const auto equal = std::ranges::equal_range(sorted, scores[i]);
        const auto rank = (equal.begin() - sorted.begin()) + std::ssize(equal) / 2;
        map.picture.points[i].colour = static_cast<int>(rank * MapPicture::scaleSteps / std::ssize(sorted));
    }
}

// Where the places lie thickest. Their mean may fall between two clusters.
QPointF densestPlaceOf(const std::vector<QPointF>& places) {
    constexpr double cells = 16;
    std::map<std::pair<int, int>, std::pair<int, QPointF>> totals;
    for (const auto& place : places) {
        auto& [count, sum] = totals[{static_cast<int>(place.x() * cells), static_cast<int>(place.y() * cells)}];
        ++count;
        sum += place;
    }
    const auto countOfCell = [](const auto& cell) { return cell.second.first; };
    const auto [count, sum] = std::ranges::max_element(totals, {}, countOfCell)->second;
    return sum / count;
}

std::vector<MapPicture::Name> namesOnMap(const MapPicture& picture, const Strings& labels) {
    constexpr std::size_t mostNames = 300;
    std::vector<std::vector<QPointF>> places(labels.size());
    for (const auto& point : picture.points)
        if (point.colour >= 0 && !point.faded) places[point.colour].push_back(point.place);
    std::vector<MapPicture::Name> names;
    for (std::size_t label = 0; label < labels.size(); ++label)
        if (!places[label].empty())
            names.push_back(
                {toQt(labels[label]).left(100).simplified(), densestPlaceOf(places[label]), static_cast<int>(label)});
    std::ranges::stable_sort(names, std::greater(), [&](const auto& name) { return places[name.colour].size(); });
    names.resize(std::min(names.size(), mostNames));
    return names;
}

}

ColouredMap colouredMapOf(const RowsMap& map, const FoundRows& found) {
    const auto& rows = found.list->rows();
    ColouredMap coloured;
    for (const auto& point : map.points) {
        const auto row = presentNumberOf(point.row, *map.rows, rows);
        if (!row || rows.isDropped(*row)) continue;
        coloured.rows.push_back(*row);
        coloured.picture.points.push_back({.place = {point.x, point.y}, .faded = !found.passes[*row]});
    }
    const auto answerKind = rows.files()->answerKind();
    if (answerKind == AnswerKind::Number) colourByScore(coloured, rows);
    if (answerKind == AnswerKind::Label || answerKind == AnswerKind::Labels) {
        colourByLabel(coloured, rows);
        coloured.picture.names = namesOnMap(coloured.picture, rows.labels().names);
    }
    return coloured;
}

}
