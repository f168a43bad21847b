// A plugin, so that Trainyard starts where there is no MPI and uses the cluster's own where there is.
#include "core/comm/group.h"

#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <numeric>
#include <thread>

namespace trainyard {
namespace {

// MPI's own waiting spins, which would take a core from a paused run or from the rank that is being waited for.
void await(MPI_Request& request) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited > 100us) std::this_thread::sleep_for(waited > 1s ? 5000us : 50us);
    }
}

// No call's result is checked, since MPI's default error handler ends the job.
class MpiGroup final : public Group {
public:
    MpiGroup() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &m_rank);
        MPI_Comm_size(MPI_COMM_WORLD, &m_size);
    }
    MpiGroup(const MpiGroup&) = delete;
    MpiGroup& operator=(const MpiGroup&) = delete;
    ~MpiGroup() override { MPI_Finalize(); }

    int rank() const override { return m_rank; }
    int size() const override { return m_size; }

    void sum(std::span<float> values) override {
        constexpr std::size_t mostAtOnce = 1U << 26U;
        awaitOthers();
        for (std::size_t first = 0; first < values.size(); first += mostAtOnce)
            MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(std::min(mostAtOnce, values.size() - first)),
                          MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }

    std::vector<std::string> gather(const std::string& bytes) override {
        const auto own = static_cast<int>(bytes.size());
        std::vector<int> sizes(m_size);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallgather(&own, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD, &request);
        await(request);
        std::vector<int> starts(m_size);
        std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
        std::string all(starts.back() + sizes.back(), '\0');
        MPI_Allgatherv(bytes.data(), own, MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
        std::vector<std::string> parts(m_size);
        for (int i = 0; i < m_size; ++i) parts[i] = all.substr(starts[i], sizes[i]);
        return parts;
    }

    [[noreturn]] void abort(int exitCode) override {
        MPI_Abort(MPI_COMM_WORLD, exitCode);
        std::_Exit(exitCode);
    }

private:
    static void awaitOthers() {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        await(request);
    }

    int m_rank = 0;
    int m_size = 1;
};

}
}

extern "C" trainyard::Group* trainyardJoinMpi() { return new trainyard::MpiGroup; }
