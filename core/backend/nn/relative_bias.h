#pragma once

#include "core/backend/nn/parameters.h"
#include "core/backend/nn/pass.h"
#include "core/tensor/relative_buckets.h"

namespace trainyard::backend {

// The table relative_bias.weight, from which every layer adds to its scores. A copy shares the table.
// Make it before the blocks: ranks sum gradients from the last parameter back, and this one is complete only at the
// end.
class RelativeBias {
public:
    // Without spec.encoder.block.relativeBuckets it has no table, and does nothing. The table learns with the
    // embeddings, unless a layer is frozen. Throws std::invalid_argument if the buckets are impossible.
    RelativeBias(ParameterStore& store, const LearnerSpec& spec);
    RelativeBias() = default;

    bool learns() const { return m_table.trainable(); }
    // Adds the table to the summary, if one is wanted.
    void record(const Pass& pass) const;
    // What one layer gives its kernel. With `withGradient`, and if the table learns, it has a gradient of zeros.
    DistanceBias byDistance(const Pass& pass, bool withGradient) const;
    // Adds that gradient to the table's.
    void learn(const Pass& pass, const DistanceBias& bias) const;

private:
    Weight m_table;
    at::Tensor m_buckets;  // for each row of a DistanceBias
};

}
