#pragma once

#include "core/backend/kernels/ranks.h"
#include "core/backend/nn/parameters.h"

namespace trainyard::backend {

// Sums the ranks' gradients bucket by bucket, each as soon as the backward pass has completed it.
class GradientSynchronizer {
public:
    GradientSynchronizer(ParameterStore& store, const Ranks& ranks);

    // The gradients of this parameter and all later ones are complete.
    void release(std::size_t firstParameter);
    // Returns the bytes that were summed.
    std::int64_t finish(GradientSync gradientSync);

private:
    void start(const at::Tensor& tensor);
    // Sends only the rows that have a gradient on some rank.
    void sumTable(Parameter& table);

    ParameterStore& m_store;
    Peers& m_peers;
    AllReduce& m_allReduce;
    std::size_t m_waiting;  // the number of buckets whose sum has not started
    std::int64_t m_bytes = 0;
};

}
