#pragma once

#include "core/base/json.h"

namespace trainyard::tests {

// Writes the vectors of the request's texts, and of any pairs, to its file as float32. Returns their width.
Json rowVectors(const Json& request);
// Labels rows of a pool as a LabellingSession offers them, and in each of some given orders. Returns the accuracy on
// the test rows as the labels grow, and the longest wait for a refit.
Json simulatedLabelling(const Json& request);
Json rowMap(const Json& request);

}
