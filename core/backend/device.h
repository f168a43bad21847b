#pragma once

#include <string>

namespace trainyard {

bool builtWithCuda();
int cudaDeviceCount();
bool cpuHasBfloat16();
std::string torchVersion();

}
