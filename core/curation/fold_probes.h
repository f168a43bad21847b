#pragma once

#include "core/backend/linear_probe.h"
#include "core/curation/text_keys.h"
#include "core/curation/vectors.h"

#include <unordered_map>

namespace trainyard {

// A linear probe for each fold of some rows, so that each text has one that never saw it.
class FoldProbes {
public:
    // Each group, such as a label's rows, is spread evenly over the folds, and rows with one key share a fold. There
    // have to be at least as many keys as mostFolds. It chooses the penalty by held-out loss. Throws Stopped.
    FoldProbes(const LabelledVectors& data, std::span<const TextKey> keys, std::span<const int> groups,
               const LossSpec& loss, const Watcher& watcher);

    static constexpr std::int64_t mostFolds = 10;

    // For any rows, by outputs.
    std::vector<float> heldOutLogits(const Vectors& vectors, std::span<const TextKey> keys) const;

private:
    std::unordered_map<TextKey, std::size_t> m_foldOfKey;
    std::vector<LinearLayer> m_layers;
};

}
