#include "core/backend/kernels/all_reduce.h"
#include "core/backend/kernels/transfers.h"

#include <future>
#include <utility>

namespace trainyard::backend {
namespace {

class HostAllReduce final : public AllReduce {
public:
    explicit HostAllReduce(Peers& peers) : m_peers(peers) {}

    // Another thread waits for the copy, so the backward pass goes on. Each sum waits for the one before it, since all
    // ranks have to sum in the same order.
    void start(const at::Tensor& tensor) override {
        const auto earlier = m_sums.empty() ? HostSum() : m_sums.back().second;
        auto sum = [&peers = m_peers, download = startDownload({tensor}), earlier] {
            if (earlier.valid()) earlier.get();
            auto host = download().front();
            peers.sum({host.data_ptr<float>(), static_cast<std::size_t>(host.numel())});
            return host;
        };
        m_sums.emplace_back(tensor, std::async(std::launch::async, std::move(sum)));
    }

    void finish() override {
        for (const auto& [tensor, sum] : std::exchange(m_sums, {})) {
            const auto& host = sum.get();
            if (!tensor.is_cpu()) tensor.copy_(host, /*non_blocking=*/true);
        }
    }

private:
    using HostSum = std::shared_future<at::Tensor>;

    Peers& m_peers;
    std::vector<std::pair<at::Tensor, HostSum>> m_sums;
};

}

std::unique_ptr<AllReduce> makeHostAllReduce(Peers& peers) { return std::make_unique<HostAllReduce>(peers); }

}
