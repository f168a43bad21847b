#pragma once

#include "core/backend/kernels/all_reduce.h"

namespace trainyard::backend {

struct GatheredRows {
    at::Tensor all;
    std::int64_t firstOwn = 0;
};

// The ranks that train one model. Numbers that the host knows travel through `peers`, and tensors through `allReduce`,
// so that ranks on GPUs of their own never read a tensor back to exchange it.
class Ranks {
public:
    Ranks(Peers& peers, at::Device device, bool gpuOfItsOwn);

    Peers& peers() const { return m_peers; }
    AllReduce& allReduce() const { return *m_allReduce; }
    // Every rank's float32 matrix, one below the other. A rank that has no rows gives an undefined tensor.
    GatheredRows gatherRows(const at::Tensor& own) const;

private:
    Peers& m_peers;
    at::Device m_device;
    std::unique_ptr<AllReduce> m_allReduce;
};

using AllReduceMaker = std::unique_ptr<AllReduce> (*)(Peers&, at::Device);
// How ranks sum on GPUs of their own: with NCCL if the build has it, and null otherwise. Tests set a simulated one.
AllReduceMaker& allReduceOnGpus();

}
