#include "core/backend/kernels/all_reduce.h"

#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <cstring>

namespace trainyard::backend {
namespace {

void check(ncclResult_t result) {
    if (result != ncclSuccess) throw std::runtime_error(std::string("NCCL failed: ") + ncclGetErrorString(result));
}

class NcclAllReduce final : public AllReduce {
public:
    NcclAllReduce(Peers& peers, at::Device device) : m_stream(c10::cuda::getStreamFromPool(true, device.index())) {
        ncclUniqueId id{};
        if (peers.rank() == 0) check(ncclGetUniqueId(&id));
        std::memcpy(id.internal, peers.gather({id.internal, sizeof id.internal}).front().data(), sizeof id.internal);
        const c10::cuda::CUDAGuard guard(device);
        check(ncclCommInitRank(&m_communicator, peers.size(), id, peers.rank()));
    }
    NcclAllReduce(const NcclAllReduce&) = delete;
    NcclAllReduce& operator=(const NcclAllReduce&) = delete;
    ~NcclAllReduce() override { ncclCommAbort(m_communicator); }  // unlike ncclCommDestroy, it waits for no dead rank

    void start(const at::Tensor& tensor) override {
        after(modelStream(), m_stream);
        check(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), ncclFloat, ncclSum, m_communicator,
                            m_stream));
    }

    void finish() override { after(m_stream, modelStream()); }

private:
    c10::cuda::CUDAStream modelStream() const { return c10::cuda::getCurrentCUDAStream(m_stream.device_index()); }

    static void after(c10::cuda::CUDAStream first, c10::cuda::CUDAStream second) {
        at::cuda::CUDAEvent done;
        done.record(first);
        done.block(second);
    }

    c10::cuda::CUDAStream m_stream;
    ncclComm_t m_communicator = nullptr;
};

}

std::unique_ptr<AllReduce> makeNcclAllReduce(Peers& peers, at::Device device) {
    return std::make_unique<NcclAllReduce>(peers, device);
}

}
