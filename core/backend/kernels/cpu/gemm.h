#pragma once

#include <cstdint>
#include <vector>

// Matrix products on plain memory, for processors that LibTorch's libraries serve badly. Each element is summed by one
// thread in a fixed order, so the result depends neither on the thread count nor on the other rows.
namespace trainyard::backend {

// A factor's rows if it is on the left, its columns if on the right. One of the strides is 1.
struct Factor {
    const float* data = nullptr;
    std::int64_t lines = 0;
    std::int64_t depth = 0;
    std::int64_t lineStride = 0;
    std::int64_t depthStride = 0;
};

// result = scale × left × right, plus the bias in each row or else, if `accumulates`, what was there.
struct Destination {
    float* data = nullptr;
    std::int64_t stride = 0;
    const float* bias = nullptr;
    bool accumulates = false;
    float scale = 1;
};

// A packed factor is made of words: each holds one float, or two bfloat16 values that follow each other in depth.
struct GemmKernel {
    const char* name = "";
    std::int64_t panelWidth = 0;
    std::int64_t depthPerWord = 1;
    // Writes whole vectors and pads them with zeros: as [line][word], or as [word][line] if `linesAcross`.
    void (*pack)(const Factor& factor, bool linesAcross, float* words, std::int64_t stride) = nullptr;
    // `left` counts its depth in words. `panel` is [word][panelWidth], of which `columns` are wanted.
    // Meanwhile `upcoming`, which is packed next, is fetched into the cache.
    void (*multiplyPanel)(const Factor& left, const float* panel, std::int64_t columns, const Destination& result,
                          const Factor& upcoming) = nullptr;
};

// Those that this processor can run, the fastest of each precision first.
const std::vector<GemmKernel>& gemmKernels();
// Null where LibTorch's own product is the better choice.
const GemmKernel* preferredGemm(bool bfloat16);

void gemm(const GemmKernel& kernel, const Factor& left, const Factor& right, const Destination& result);

GemmKernel avx2Gemm();
GemmKernel avx512Gemm();
GemmKernel avx512Bfloat16Gemm();

}
