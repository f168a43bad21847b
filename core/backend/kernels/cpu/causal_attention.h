#pragma once

#include "core/backend/kernels/cpu/gemm.h"
#include "core/backend/kernels/kernels.h"

// Shares the segments and heads of causal attention among the threads. See Kernels for what each computes.
namespace trainyard::backend {

Attended attendInBlocks(const GemmKernel& kernel, const Projections& inputs, const CausalLayout& layout,
                        Dropout dropout);
void attendInBlocksBackward(const GemmKernel& kernel, const at::Tensor& gradient, const Projections& inputs,
                            const Attended& attended, const CausalLayout& layout, Dropout dropout,
                            const Projections& gradients);
at::Tensor attendInBlocksWithHistory(const GemmKernel& kernel, const Projections& inputs,
                                     std::span<const History> histories, std::int64_t layer,
                                     const AttentionShape& shape);

}
