#pragma once

#include <cstdint>
#include <string>

namespace trainyard {

bool builtWithCuda();
int cudaDeviceCount();
bool cpuHasBfloat16();
// The instructions that int8 prediction uses here, such as "AVX-512 VNNI".
std::string int8Instructions();
// Whether training a model of this width is known to gain from it.
bool cpuIsFasterInBfloat16(std::int64_t width);
std::string torchVersion();

}
