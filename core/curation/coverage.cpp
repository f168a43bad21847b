#include "core/curation/coverage.h"

#include "core/backend/vector_products.h"
#include "core/curation/neighbours.h"

#include <queue>

namespace trainyard {
namespace {

// The similarity from which one row can stand for another: that which a tenth of the pairs reach, or among very few
// rows two pairs for each. A fixed number would suit only one model.
float leastSimilarityToCover(std::span<const float> similarities, std::int64_t rows) {
    constexpr std::int64_t sampledRows = 200;
    std::vector<float> sample;
    for (std::int64_t row = 0; row < rows; row += 1 + rows / sampledRows)
        for (std::int64_t other = 0; other < rows; ++other)
            if (other != row) sample.push_back(similarities[row * rows + other]);
    if (sample.empty()) return 0;
    const auto pairs = std::ssize(sample);
    const auto place = sample.begin() + std::min(pairs - 1, std::max(pairs / 10, 2 * pairs / (rows - 1)));
    std::ranges::nth_element(sample, place, std::greater());
    return *place;
}

}

std::vector<std::int64_t> coveringRows(const Vectors& rows, std::span<const float> weights, const Vectors& seen,
                                       std::int64_t count, const Watcher& watcher) {
    constexpr float leastWeight = 1e-6F;  // so that rows that are all certain still come out unlike each other
    const auto size = rows.rows();
    const auto similarities = dotProducts(rows.values, rows.values, rows.width);
    const auto similarTo = [&](std::int64_t row) { return std::span(similarities).subspan(row * size, size); };

    std::vector<float> covered(size, leastSimilarityToCover(similarities, size));
    if (seen.rows() > 0) {
        const auto nearest = nearestNeighbours(rows, seen, 1, {}, {.stop = watcher.stop});
        for (std::int64_t row = 0; row < size; ++row)
            covered[row] = std::max(covered[row], nearest[row].front().similarity);
    }
    const auto gainOf = [&](std::int64_t row) {
        const auto own = similarTo(row);
        float gain = 0;
        for (std::int64_t other = 0; other < size; ++other)
            gain += std::max(leastWeight, weights[other]) * std::max(0.0F, own[other] - covered[other]);
        return gain;
    };

    // A gain only ever falls, so a row whose fresh one still leads needs no other to be worked out again.
    std::priority_queue<std::pair<float, std::int64_t>> queue;  // the row is negated, so the first wins a tie
    for (std::int64_t row = 0; row < size; ++row) queue.emplace(gainOf(row), -row);
    std::vector<std::int64_t> picked;
    while (std::ssize(picked) < count && !queue.empty()) {
        const auto row = -queue.top().second;
        queue.pop();
        if (const std::pair fresh(gainOf(row), -row); !queue.empty() && fresh < queue.top()) {
            queue.push(fresh);
            continue;
        }
        watcher.report({"Choosing rows", std::ssize(picked), count});
        picked.push_back(row);
        std::ranges::transform(covered, similarTo(row), covered.begin(), std::ranges::max);
    }
    return picked;
}

}
