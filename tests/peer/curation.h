#pragma once

#include "core/base/json.h"

namespace trainyard::tests {

// Writes the vectors of the request's texts to its file as float32. Returns their width.
Json rowVectors(const Json& request);
// Audits the same texts under each of several lists of labels. Returns the rows of each, the most suspect first.
Json auditRankings(const Json& request);
// Labels rows of a pool as a LabellingSession offers them, or in a given order. Returns for each such run the accuracy
// on the test rows after every step, the rows that were labelled, and the longest wait for a refit.
Json simulatedLabelling(const Json& request);
Json rowMap(const Json& request);

}
