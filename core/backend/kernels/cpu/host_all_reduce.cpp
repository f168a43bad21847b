#include "core/backend/kernels/all_reduce.h"

#include <future>
#include <utility>

namespace trainyard::backend {
namespace {

class HostAllReduce final : public AllReduce {
public:
    explicit HostAllReduce(Peers& peers) : m_peers(peers) {}

    void start(const at::Tensor& tensor) override {
        const auto host = tensor.cpu();
        if (!tensor.is_cpu()) m_copies.emplace_back(tensor, host);
        auto sum = [&peers = m_peers, host, earlier = std::move(m_latest)]() mutable {
            if (earlier.valid()) earlier.get();
            peers.sum({host.data_ptr<float>(), static_cast<std::size_t>(host.numel())});
        };
        m_latest = std::async(std::launch::async, std::move(sum));
    }

    void finish() override {
        if (m_latest.valid()) m_latest.get();
        for (const auto& [tensor, host] : std::exchange(m_copies, {})) tensor.copy_(host);
    }

private:
    Peers& m_peers;
    std::vector<std::pair<at::Tensor, at::Tensor>> m_copies;
    std::future<void> m_latest;
};

}

std::unique_ptr<AllReduce> makeHostAllReduce(Peers& peers) { return std::make_unique<HostAllReduce>(peers); }

}
