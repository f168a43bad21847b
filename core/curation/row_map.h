#pragma once

#include "core/curation/vectors.h"

// Lays rows out in a plane, so that those with like texts lie together. It does not see the labels, so a row with a
// wrong one shows among rows of another colour.
namespace trainyard {

inline constexpr std::int64_t mostMappedRows = 20'000;

struct MapPoint {
    std::int64_t row = 0;  // a position in the rows that were given
    float x = 0;           // both from 0 to 1, in the same scale
    float y = 0;
};

// A point for each row, or for a sample of `most`, ascending by row. For any task. Throws InputError or Stopped.
std::vector<MapPoint> mapRows(const Examples& rows, RowEmbedder& embedder, std::int64_t seed,
                              const Watcher& watcher = {}, std::int64_t most = mostMappedRows);

}
