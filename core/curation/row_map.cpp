#include "core/curation/row_map.h"

#include "core/curation/map_layout.h"
#include "core/curation/text_keys.h"
#include "core/data/batches.h"

namespace trainyard {
namespace {

// Centres them in the unit square, with one scale for both axes.
void fitIntoUnitSquare(std::vector<PlanePoint>& points) {
    PlanePoint middle{};
    float extent = 1e-6F;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto [least, most] = std::ranges::minmax(points, {}, [&](const PlanePoint& each) { return each[axis]; });
        middle[axis] = (least[axis] + most[axis]) / 2;
        extent = std::max(extent, most[axis] - least[axis]);
    }
    for (auto& point : points)
        for (std::size_t axis = 0; axis < 2; ++axis)
            point[axis] = std::clamp(0.5F + (point[axis] - middle[axis]) / extent, 0.0F, 1.0F);
}

}

std::vector<MapPoint> mapRows(const Examples& rows, RowEmbedder& embedder, std::int64_t seed, const Watcher& watcher,
                              std::int64_t most) {
    const auto keys = keysOf(rows, seed, watcher);
    const auto keyOf = [&](std::int64_t row) { return keys[row]; };
    const auto mapped = sampleByKey(rowOrder(std::ssize(rows), 0, 0, false), keys, most);
    if (mapped.empty()) return {};

    // Repeats share a point. Otherwise they would be each other's only neighbours, and drift away from their like.
    auto distinct = mapped;
    std::ranges::stable_sort(distinct, {}, keyOf);
    distinct.erase(std::ranges::unique(distinct, {}, keyOf).begin(), distinct.end());
    auto places = layOutInPlane(embedder.vectorsOf(rows, distinct, watcher), seed, watcher);
    fitIntoUnitSquare(places);

    std::vector<MapPoint> points;
    points.reserve(mapped.size());
    for (const auto row : mapped) {
        const auto& [x, y] = places[std::ranges::lower_bound(distinct, keys[row], {}, keyOf) - distinct.begin()];
        points.push_back({.row = row, .x = x, .y = y});
    }
    return points;
}

}
