#include "core/curation/map_layout.h"

#include "core/backend/vector_products.h"
#include "core/base/hash.h"
#include "core/curation/neighbours.h"

#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

constexpr std::size_t mapNeighbours = 15;
constexpr int layoutEpochs = 400;
constexpr int repulsionsPerEdge = 5;

struct MapEdge {
    std::int64_t from = 0;
    std::int64_t to = 0;
    float weight = 0;  // the share of the epochs in which it pulls
};

// From -0.5 to 0.5.
float uniformAroundZero(std::uint64_t key) { return static_cast<float>(key >> 40U) * 0x1p-24F - 0.5F; }

// The nearest neighbour weighs 1 and the weights add up to log2 of their number, however crowded the row's region is.
void addEdgesOf(std::int64_t row, const Neighbours& neighbours, std::vector<MapEdge>& edges) {
    const auto weightOf = [&](const Neighbour& neighbour, float reach) {
        return std::exp((neighbour.similarity - neighbours.front().similarity) / reach);
    };
    const float wanted = std::log2(static_cast<float>(neighbours.size() + 1));
    float low = 1e-5F;
    float high = 2;
    for (int halving = 0; halving < 16; ++halving) {
        const float reach = std::sqrt(low * high);
        float total = 0;
        for (const auto& neighbour : neighbours) total += weightOf(neighbour, reach);
        (total > wanted ? high : low) = reach;
    }
    for (const auto& neighbour : neighbours)
        edges.push_back({.from = row, .to = neighbour.row, .weight = weightOf(neighbour, high)});
}

// The rows' places along their direction of most variance that is at right angles to `direction`, which it replaces.
std::vector<float> nextPrincipalComponent(const Vectors& vectors, std::vector<float>& direction, std::uint64_t key) {
    const auto earlier = direction;
    for (std::size_t i = 0; i < direction.size(); ++i) direction[i] = uniformAroundZero(mixKey(key, i));
    std::vector<float> places;
    for (int iteration = 0; iteration < 20; ++iteration) {
        const float along = std::inner_product(earlier.begin(), earlier.end(), direction.begin(), 0.0F);
        for (std::size_t i = 0; i < direction.size(); ++i) direction[i] -= along * earlier[i];
        normalize(direction);
        places = dotProducts(direction, vectors.values, vectors.width);
        std::ranges::fill(direction, 0.0F);
        for (std::int64_t row = 0; row < vectors.rows(); ++row)
            std::ranges::transform(direction, vectors.of(row), direction.begin(),
                                   [&](float sum, float value) { return sum + places[row] * value; });
    }
    normalize(direction);
    return places;
}

// Starting from the principal components keeps related groups near each other, which the edges alone would not.
std::vector<PlanePoint> startingPoints(const Vectors& vectors, std::uint64_t key) {
    constexpr float extent = 10;
    constexpr float jitter = 1e-2F;
    std::vector<PlanePoint> points(vectors.rows());
    std::vector<float> direction(vectors.width);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto places = nextPrincipalComponent(vectors, direction, mixKey(key, axis));
        const auto [least, most] = std::ranges::minmax(places);
        const float scale = extent / std::max(1e-6F, most - least);
        for (std::size_t row = 0; row < points.size(); ++row)
            points[row][axis] = scale * (places[row] - least) + jitter * uniformAroundZero(mixKey(key + axis, row + 2));
    }
    return points;
}

// Moves `point` along the line from `other` by `force` of their squared distance, and returns the move.
template <typename Force>
PlanePoint movePoint(PlanePoint& point, const PlanePoint& other, float rate, const Force& force) {
    constexpr float longestMove = 4;
    const PlanePoint apart{point[0] - other[0], point[1] - other[1]};
    const float factor = force(apart[0] * apart[0] + apart[1] * apart[1]);
    PlanePoint move{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        move[axis] = rate * std::clamp(factor * apart[axis], -longestMove, longestMove);
        point[axis] += move[axis];
    }
    return move;
}

void runLayoutEpoch(std::vector<PlanePoint>& points, const std::vector<MapEdge>& edges, int epoch, std::uint64_t key) {
    const auto attraction = [](float squared) { return -2 / (1 + squared); };
    const auto repulsion = [](float squared) { return 2 / ((1e-3F + squared) * (1 + squared)); };
    const auto number = static_cast<float>(epoch);
    const float rate = 1 - number / layoutEpochs;
    std::uint64_t draws = 0;
    for (const auto& edge : edges) {
        if (static_cast<int>((number + 1) * edge.weight) == static_cast<int>(number * edge.weight)) continue;
        auto& point = points[edge.from];
        const auto move = movePoint(point, points[edge.to], rate, attraction);
        points[edge.to][0] -= move[0];
        points[edge.to][1] -= move[1];
        for (int i = 0; i < repulsionsPerEdge; ++i)
            movePoint(point, points[(mixKey(key, draws++) >> 32U) * points.size() >> 32U], rate, repulsion);
    }
}

}

std::vector<PlanePoint> layOutInPlane(const Vectors& vectors, std::int64_t seed, const Watcher& watcher) {
    if (vectors.rows() < 2) return std::vector<PlanePoint>(vectors.rows());
    const auto directions = centred(vectors, centreOf(vectors));
    const auto neighbours = nearestNeighbours(directions, directions, mapNeighbours, std::equal_to(), watcher);
    std::vector<MapEdge> edges;
    for (std::int64_t row = 0; row < directions.rows(); ++row) addEdgesOf(row, neighbours[row], edges);

    auto points = startingPoints(directions, mixKey(seed, 0));
    for (int epoch = 0; epoch < layoutEpochs; ++epoch) {
        watcher.report({"Laying out the map", epoch, layoutEpochs});
        runLayoutEpoch(points, edges, epoch, mixKey(seed, epoch + 1));
    }
    return points;
}

}
