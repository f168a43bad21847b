#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <map>
#include <string>

// The operations that only CUDA has, or in which it differs from the CPU, written out from their definitions. Each also
// refuses what CUDA's kernel would.
namespace trainyard::tests {

// By the names in the operation's schema. The tensors are on the CPU.
using NamedArguments = std::map<std::string, c10::IValue>;
using CudaOperation = torch::jit::Stack (*)(const NamedArguments&);

// By name, such as "aten::native_dropout".
const std::map<std::string, CudaOperation>& cudaOperations();

}
