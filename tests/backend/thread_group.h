#pragma once

#include "core/comm/group.h"

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <future>

namespace trainyard::tests {

// Ranks that are threads.
class ThreadGroup final : public Group {
public:
    // Calls `work` with each rank's group, and gives the results in the order of the ranks.
    template <typename Work>
    static auto run(int ranks, const Work& work) {
        using Result = std::invoke_result_t<Work, Group&>;
        Exchange exchange(ranks);
        std::vector<std::future<Result>> running(ranks);
        for (int rank = 0; rank < ranks; ++rank)
            running[rank] = std::async(std::launch::async, [&, rank] {
                ThreadGroup group(exchange, rank);
                return work(group);
            });
        std::vector<Result> results(ranks);
        std::ranges::transform(running, results.begin(), &std::future<Result>::get);
        return results;
    }

    int rank() const override { return m_rank; }
    int size() const override { return static_cast<int>(m_exchange.bytes.size()); }

    void sum(std::span<float> values) override {
        const auto parts = gather({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
        std::ranges::fill(values, 0);
        for (const auto& part : parts)
            for (std::size_t i = 0; i < values.size(); ++i) values[i] += reinterpret_cast<const float*>(part.data())[i];
    }

    std::vector<std::string> gather(const std::string& bytes) override {
        m_exchange.bytes[m_rank] = bytes;
        m_exchange.barrier.arrive_and_wait();
        auto all = m_exchange.bytes;
        m_exchange.barrier.arrive_and_wait();
        return all;
    }

    [[noreturn]] void abort(int exitCode) override { std::_Exit(exitCode); }

private:
    struct Exchange {
        explicit Exchange(int ranks) : barrier(ranks), bytes(ranks) {}

        std::barrier<> barrier;
        std::vector<std::string> bytes;
    };

    ThreadGroup(Exchange& exchange, int rank) : m_exchange(exchange), m_rank(rank) {}

    Exchange& m_exchange;
    int m_rank;
};

}
