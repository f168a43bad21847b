#pragma once

#include "core/comm/peers.h"

#include <ATen/core/Tensor.h>

#include <memory>

namespace trainyard::backend {

// Sums contiguous tensors over the ranks, in place, while the caller goes on.
class AllReduce {
public:
    virtual ~AllReduce() = default;
    virtual void start(const at::Tensor& tensor) = 0;
    // Work that follows this sees all the sums.
    virtual void finish() = 0;
};

// Through Peers::sum, in main memory. `finish` has to wait for a GPU.
std::unique_ptr<AllReduce> makeHostAllReduce(Peers& peers);
// Only in builds with NCCL. Each rank needs a GPU of its own.
std::unique_ptr<AllReduce> makeNcclAllReduce(Peers& peers, at::Device device);

}
