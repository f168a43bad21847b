#pragma once

#include "core/metrics/vector_length.h"

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace trainyard {

// A vector for each of some texts, end to end.
struct TextVectors {
    std::int64_t size = 0;
    std::vector<float> values;

    std::int64_t count() const { return size == 0 ? 0 : std::ssize(values) / size; }
    std::span<const float> of(std::int64_t text) const { return std::span(values).subspan(text * size, size); }
};

// The first `size` numbers of each vector, or all for 0. With `unitLength` they are then scaled to length 1, so that
// their dot products are cosines.
TextVectors cutVectors(const TextVectors& vectors, std::int64_t size, bool unitLength = true);

// Gives `take` each query's dot products with all of the documents. It holds those of only some queries at a time.
void forEachQuery(const TextVectors& queries, const TextVectors& documents,
                  const std::function<void(std::int64_t query, std::span<const float> scores)>& take);

}
