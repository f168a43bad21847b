#pragma once

#include "core/backend/kernels/all_reduce.h"
#include "core/backend/nn/parameters.h"

namespace trainyard::backend {

// Sums the ranks' gradients bucket by bucket, from the head down, as the backward pass is done with each.
class GradientSynchronizer {
public:
    GradientSynchronizer(ParameterStore& store, Peers& peers, bool gpuOfItsOwn);

    // The gradients of this parameter and all later ones are complete.
    void release(std::size_t firstParameter);
    // Returns the bytes that were summed.
    std::int64_t finish(GradientSync gradientSync);

private:
    void start(const at::Tensor& tensor);
    // Only the rows that some rank has touched travel.
    void sumTable(Parameter& table);

    ParameterStore& m_store;
    Peers& m_peers;
    std::unique_ptr<AllReduce> m_allReduce;
    std::size_t m_waiting;  // buckets
    std::int64_t m_bytes = 0;
};

}
