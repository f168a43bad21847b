#pragma once

#include <cstdint>
#include <map>
#include <string>

// Loading this library gives a LibTorch that lacks CUDA a device cuda:0. Its memory is the host's and its operations
// are the CPU's, but it keeps a GPU's rules: it refuses a tensor of another device, and a copy that does not block
// arrives only once it is waited for. Any program can have it through LD_PRELOAD, and then prints its idle waits at its
// end.
namespace trainyard::tests {

struct GpuActivity {
    std::map<std::string, std::int64_t> operations;  // by name; views and allocations are none
    std::int64_t uploads = 0;
    std::int64_t blockingCopies = 0;  // in either direction, and the operations that make one on a GPU
    std::int64_t idleWaits = 0;       // for a result that has no work queued behind it

    std::int64_t allOperations() const {
        std::int64_t sum = 0;
        for (const auto& [name, count] : operations) sum += count;
        return sum;
    }
};

// False if LibTorch has CUDA of its own.
bool gpuIsSimulated();
// What it has done since the last call.
GpuActivity takeGpuActivity();

}
