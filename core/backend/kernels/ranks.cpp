#include "core/backend/kernels/ranks.h"

#include <ATen/ops/zeros.h>

#include <algorithm>

namespace trainyard::backend {

AllReduceMaker& allReduceOnGpus() {
#ifdef TRAINYARD_NCCL
    static AllReduceMaker maker = makeNcclAllReduce;
#else
    static AllReduceMaker maker = nullptr;
#endif
    return maker;
}

Ranks::Ranks(Peers& peers, at::Device device, bool gpuOfItsOwn)
    : m_peers(peers), m_device(device),
      m_allReduce(gpuOfItsOwn && allReduceOnGpus() ? allReduceOnGpus()(peers, device) : makeHostAllReduce(peers)) {}

// Each rank puts its rows into a matrix of zeros, so the sum of those matrices has all rows, unrounded.
GatheredRows Ranks::gatherRows(const at::Tensor& own) const {
    struct Size {
        std::int64_t rows = 0;
        std::int64_t width = 0;
    };
    const auto ownSize = own.defined() ? Size{own.size(0), own.size(1)} : Size();
    const auto sizes = m_peers.gather({reinterpret_cast<const char*>(&ownSize), sizeof ownSize});
    Size whole;
    std::int64_t firstOwn = 0;
    for (int rank = 0; rank < m_peers.size(); ++rank) {
        Size size;
        sizes[rank].copy(reinterpret_cast<char*>(&size), sizeof size);
        if (rank == m_peers.rank()) firstOwn = whole.rows;
        whole = {whole.rows + size.rows, std::max(whole.width, size.width)};
    }
    const auto all = at::zeros({whole.rows, whole.width}, at::dtype(at::kFloat).device(m_device));
    if (own.defined()) all.narrow(0, firstOwn, ownSize.rows).copy_(own);
    m_allReduce->start(all);
    m_allReduce->finish();
    return {all, firstOwn};
}

}
