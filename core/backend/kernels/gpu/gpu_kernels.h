#pragma once

#include "core/backend/kernels/gpu/rounded_weights.h"
#include "core/backend/kernels/kernels.h"

namespace trainyard::backend {

// The operations as LibTorch's fused ones for a GPU. Each computes in the type of its input: with bfloat16 the blocks'
// activations have that type, and the weights come from `rounded`, which has to outlive the kernels. The parameters'
// gradients are float32 either way.
std::unique_ptr<Kernels> makeGpuKernels(RoundedWeights& rounded);

}
