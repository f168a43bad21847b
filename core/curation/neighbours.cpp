#include "core/curation/neighbours.h"

#include "core/backend/vector_products.h"

#include <cmath>

namespace trainyard {

std::vector<Neighbours> nearestNeighbours(const Vectors& queries, const Vectors& among, std::size_t count,
                                          const std::function<bool(std::int64_t query, std::int64_t row)>& isExcluded,
                                          const Watcher& watcher) {
    constexpr std::int64_t queriesAtOnce = 256;
    const auto rows = among.rows();
    std::vector<Neighbours> found(queries.rows());
    for (std::int64_t first = 0; first < queries.rows(); first += queriesAtOnce) {
        watcher.report({"Finding like rows", first, queries.rows()});
        const auto products = dotProducts(queries.part(first, queriesAtOnce), among.values, among.width);
        for (auto query = first; query < std::min(first + queriesAtOnce, queries.rows()); ++query) {
            const auto similarities = std::span(products).subspan((query - first) * rows, rows);
            auto& nearest = found[query];
            float toBeat = -INFINITY;
            for (std::int64_t row = 0; row < rows; ++row) {
                const float similarity = similarities[row];
                if (similarity <= toBeat || (isExcluded && isExcluded(query, row))) continue;
                nearest.insert(std::ranges::upper_bound(nearest, similarity, std::greater(), &Neighbour::similarity),
                               {.row = row, .similarity = similarity});
                if (nearest.size() > count) nearest.pop_back();
                if (nearest.size() == count) toBeat = nearest.back().similarity;
            }
        }
    }
    return found;
}

}
