#pragma once

#include <cstdint>
#include <string>

namespace trainyard {

bool builtWithCuda();
int cudaDeviceCount();
bool cpuHasBfloat16();
// Whether a GPU, such as "cuda:0", has bf16 and flash attention, as NVIDIA's have from Ampere on.
bool gpuHasBfloat16(const std::string& device);
// The instructions that int8 prediction uses here, such as "AVX-512 VNNI".
std::string int8Instructions();
// Whether training a model of this width is known to gain from it.
bool cpuIsFasterInBfloat16(std::int64_t width);
std::string torchVersion();

}
