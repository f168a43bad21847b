#pragma once

#include "core/curation/vectors.h"

namespace trainyard {

struct Neighbour {
    std::int64_t row = 0;
    float similarity = 0;  // the dot product
};

using Neighbours = std::vector<Neighbour>;  // the most similar first

// For each query, the `count` most similar rows of `among` that are not excluded. The search is exact. Throws Stopped.
std::vector<Neighbours> nearestNeighbours(const Vectors& queries, const Vectors& among, std::size_t count,
                                          const std::function<bool(std::int64_t query, std::int64_t row)>& isExcluded,
                                          const Watcher& watcher);

}
