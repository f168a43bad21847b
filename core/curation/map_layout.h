#pragma once

#include "core/curation/vectors.h"

#include <array>

namespace trainyard {

using PlanePoint = std::array<float, 2>;

// A point for each vector, near those of its nearest neighbours, by UMAP's method with a Cauchy kernel. The units are
// arbitrary. Throws Stopped.
std::vector<PlanePoint> layOutInPlane(const Vectors& vectors, std::int64_t seed, const Watcher& watcher);

}
