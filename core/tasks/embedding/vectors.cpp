#include "core/tasks/embedding/vectors.h"

#include "core/backend/vector_products.h"

#include <algorithm>

namespace trainyard {

TextVectors cutVectors(const TextVectors& vectors, std::int64_t size, bool unitLength) {
    TextVectors cut{.size = size == 0 ? vectors.size : std::min(size, vectors.size)};
    cut.values.reserve(vectors.count() * cut.size);
    for (std::int64_t text = 0; text < vectors.count(); ++text) {
        const auto kept = vectors.of(text).first(cut.size);
        cut.values.insert(cut.values.end(), kept.begin(), kept.end());
        if (unitLength) scaleToUnitLength(std::span(cut.values).last(cut.size));
    }
    return cut;
}

void forEachQuery(const TextVectors& queries, const TextVectors& documents,
                  const std::function<void(std::int64_t query, std::span<const float> scores)>& take) {
    constexpr std::int64_t scoresAtOnce = 2'000'000;
    constexpr std::int64_t fewestQueries = 64;  // with fewer, the time would go into reading the documents' vectors
    const auto width = documents.count();
    if (width == 0) return;
    const auto block = std::max(fewestQueries, scoresAtOnce / width);
    for (std::int64_t first = 0; first < queries.count(); first += block) {
        const auto count = std::min(block, queries.count() - first);
        const auto scores = dotProducts(std::span(queries.values).subspan(first * queries.size, count * queries.size),
                                        documents.values, queries.size);
        for (std::int64_t query = 0; query < count; ++query)
            take(first + query, std::span(scores).subspan(query * width, width));
    }
}

}
