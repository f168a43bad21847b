#include "core/backend/device.h"

#include "core/backend/kernels/cpu/gemm.h"
#include "core/backend/kernels/cpu/int8_matrix.h"
#include "core/backend/kernels/gpu/flash_attention.h"

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/version.h>

namespace trainyard {

bool builtWithCuda() { return c10::impl::hasDeviceGuardImpl(c10::DeviceType::CUDA); }

int cudaDeviceCount() { return builtWithCuda() ? at::detail::getCUDAHooks().deviceCount() : 0; }

bool cpuHasBfloat16() {
#if defined(__x86_64__) && defined(__GNUC__)
    return __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

bool gpuHasBfloat16(const std::string& device) { return backend::FlashAttention::runsOn(at::Device(device)); }

std::string int8Instructions() { return backend::int8Kernels().front().name; }

bool cpuIsFasterInBfloat16(std::int64_t width) {
#if defined(__x86_64__) && defined(__GNUC__)
    if (!__builtin_cpu_is("amd")) return false;  // it has been measured on no others
#endif
    return width >= 256 && backend::preferredGemm(true) != nullptr;
}

std::string torchVersion() { return TORCH_VERSION; }

}
