#pragma once

#include "core/backend/kernels/cpu/stored_matrix.h"

#include <span>

// Matrix products on plain memory. Each element is summed by one thread in a fixed order, so the result depends
// neither on the thread count nor on the other rows.
namespace trainyard::backend {

// A factor's rows if it is on the left, its columns if on the right. One of the strides is 1.
struct Factor {
    const float* data = nullptr;
    std::int64_t lines = 0;
    std::int64_t depth = 0;
    std::int64_t lineStride = 0;
    std::int64_t depthStride = 0;

    bool operator==(const Factor&) const = default;
};

// left × right, or left × the transpose of right.
struct GemmTerm {
    Factor left;
    StoredMatrix right;
    bool transposed = false;

    std::int64_t columns() const { return transposed ? right.rows : right.columns; }
};

// Products of one shape. They are summed in the registers, so a shallow one, such as an adapter's, costs no more than
// its arithmetic.
using GemmSum = std::vector<GemmTerm>;

struct MemoryRows {
    const std::byte* first = nullptr;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    std::int64_t pitch = 0;
};

// A packed factor is made of words: each holds one float, or two bfloat16 values that follow each other in depth.
struct GemmKernel {
    const char* name = "";
    std::int64_t panelWidth = 0;
    std::int64_t depthPerWord = 1;
    // Writes whole vectors and pads them with zeros: as [line][word], or as [word][line] if `linesAcross`.
    void (*pack)(const Factor& factor, bool linesAcross, float* words, std::int64_t stride) = nullptr;
    // `lefts` follow each other in depth, which they count in words. `panel` is [word][panelWidth], of which `columns`
    // are wanted. Meanwhile `upcoming`, which is packed next, is fetched into the cache.
    void (*multiplyPanel)(std::span<const Factor> lefts, const float* panel, std::int64_t columns,
                          const Destination& result, const MemoryRows& upcoming) = nullptr;
};

// Those that this processor can run, the fastest of each precision first.
const std::vector<GemmKernel>& gemmKernels();
// In float32 if the processor lacks bfloat16. Null if it can run none.
const GemmKernel* fastestGemm(bool bfloat16);
// Null if the processor can run none in this precision, which leaves the product to LibTorch.
const GemmKernel* preferredGemm(bool bfloat16);

void gemm(const GemmKernel& kernel, const Factor& left, const Factor& right, const Destination& result);
// The sums fill the result's columns side by side.
void gemm(const GemmKernel& kernel, std::span<const GemmSum> sums, const Destination& result);
// The same by StoredKernel::dotProducts, for a few rows. Every term is transposed, and its left's depth contiguous.
void gemv(const StoredKernel& kernel, std::span<const GemmSum> sums, const Destination& result);

GemmKernel avx2Gemm();
GemmKernel avx512Gemm();
GemmKernel avx512Bfloat16Gemm();

}
