#pragma once

#include "core/curation/vectors.h"

namespace trainyard {

// Greedy facility location. Picks up to `count` of the rows, each time the one that brings the most weight of rows
// closer to a picked or `seen` one. The vectors have length 1. Throws Stopped.
std::vector<std::int64_t> coveringRows(const Vectors& rows, std::span<const float> weights, const Vectors& seen,
                                       std::int64_t count, const Watcher& watcher);

}
