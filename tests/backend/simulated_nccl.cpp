#include "tests/backend/simulated_nccl.h"

#include "core/backend/kernels/ranks.h"

#include <ATen/ops/zeros_like.h>

#include <bit>

namespace trainyard::tests {
namespace {

// The ranks share an address space, so each adds up the others' tensors where they lie.
class SimulatedNccl final : public backend::AllReduce {
public:
    explicit SimulatedNccl(Peers& peers) : m_peers(peers) {}

    void start(const at::Tensor& tensor) override {
        const auto sum = at::zeros_like(tensor);
        for (const auto& address : m_peers.gather(std::to_string(std::bit_cast<std::uintptr_t>(&tensor))))
            sum.add_(*std::bit_cast<const at::Tensor*>(std::stoull(address)));
        m_sums.emplace_back(tensor, sum);
        m_peers.gather("");  // the others have read this rank's
    }

    void finish() override {
        for (const auto& [tensor, sum] : std::exchange(m_sums, {})) tensor.copy_(sum);
    }

private:
    Peers& m_peers;
    std::vector<std::pair<at::Tensor, at::Tensor>> m_sums;
};

}

void simulateNccl() {
    backend::allReduceOnGpus() = [](Peers& peers, at::Device /*device*/) -> std::unique_ptr<backend::AllReduce> {
        return std::make_unique<SimulatedNccl>(peers);
    };
}

}
