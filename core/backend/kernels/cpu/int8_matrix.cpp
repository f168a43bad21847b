#include "core/backend/kernels/cpu/int8_matrix.h"

#include "core/backend/kernels/cpu/packing.h"
#include "core/backend/kernels/cpu/parallel.h"
#include "core/backend/kernels/cpu/simd.h"
#include "core/tensor/int8_rounding.h"

#include <cstring>
#include <numeric>

namespace trainyard::backend {
namespace {

// A block's rounded rows stay in the second-level cache while all the weights pass by.
constexpr std::int64_t mostRowsPerBlock = 192;
// With fewer rows, reading the weights takes most of the time, so the threads share out the weights instead.
constexpr std::int64_t fewestRowsToShare = 96;

// Returns the scale, which is not finite if a value is not.
TRAINYARD_VECTORIZED float roundInputRow(const float* values, std::int64_t count, std::uint8_t* bytes) {
    // Magnitudes are in the same order as their bits, and there NaN is the largest.
    auto largest = std::bit_cast<std::int32_t>(leastInt8Range);
#pragma omp simd reduction(max : largest)
    for (std::int64_t i = 0; i < count; ++i) {
        const auto magnitude = std::bit_cast<std::int32_t>(values[i]) & 0x7fffffff;
        largest = magnitude > largest ? magnitude : largest;
    }
    const auto range = std::bit_cast<float>(largest);
    const float inverse = largestInt8 / range;
    constexpr float roundingShift = 0x1.8p23F + int8Offset;  // adding it leaves the nearest integer in the low bits
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i)
        bytes[i] = static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(values[i] * inverse + roundingShift));
    return range / largestInt8;
}

}

const std::vector<Int8Kernel>& int8Kernels() {
    static const auto kernels = [] {
        std::vector<Int8Kernel> usable;
#ifdef TRAINYARD_X86_GEMM
        if (__builtin_cpu_supports("avx512vnni")) usable.push_back(avx512VnniInt8());
        if (__builtin_cpu_supports("avxvnni")) usable.push_back(avxVnniInt8());
        if (__builtin_cpu_supports("avx2")) usable.push_back(avx2Int8());
#endif
        usable.push_back(portableInt8());
        return usable;
    }();
    return kernels;
}

void roundRowsInPlace(float* values, std::int64_t rows, std::int64_t width) {
    std::vector<std::uint8_t> bytes(width);
    for (auto* row = values; row < values + rows * width; row += width) {
        const float scale = roundInputRow(row, width, bytes.data());
        std::ranges::transform(bytes, row, [scale](int byte) { return static_cast<float>(byte - int8Offset) * scale; });
    }
}

Int8Matrix::Int8Matrix(const Int8Kernel& kernel, const float* weights, const float* biases, std::int64_t outputs,
                       std::int64_t inputs)
    : m_kernel(kernel), m_outputs(outputs), m_inputs(inputs), m_depth(roundedUp(inputs, bytesPerSum)),
      m_panels(blocksOf(roundedUp(outputs, kernel.panelWidth) * m_depth, sizeof(CacheLine))),
      m_offsets(roundedUp(outputs, kernel.panelWidth)), m_scales(m_offsets.size()), m_biases(m_offsets.size()) {
    if (biases) std::copy_n(biases, outputs, m_biases.begin());
    auto* panels = reinterpret_cast<std::int8_t*>(m_panels.data());
    const auto width = kernel.panelWidth;
    parallelFor(panelCount(), 1, [&](std::int64_t first, std::int64_t end) {
        std::vector<std::int8_t> rounded(m_depth);
        for (auto output = first * width; output < std::min(outputs, end * width); ++output) {
            m_scales[output] = roundToInt8({weights + output * inputs, weights + (output + 1) * inputs}, rounded);
            m_offsets[output] = int8Offset * std::accumulate(rounded.begin(), rounded.end(), 0);
            auto* own = panels + output / width * width * m_depth + output % width * bytesPerSum;
            for (std::int64_t i = 0; i < m_depth; i += bytesPerSum)
                std::memcpy(own + i * width, &rounded[i], bytesPerSum);
        }
    });
}

// The result is valid until this thread's next call. Its padding may hold anything, since those weights are zero.
Int8Rows Int8Matrix::roundRows(const float* input, std::int64_t rows) const {
    thread_local std::vector<std::uint8_t> bytes;
    thread_local std::vector<float> scales;
    bytes.resize(std::max(std::ssize(bytes), rows * m_depth));
    scales.resize(std::max(std::ssize(scales), rows));
    for (std::int64_t row = 0; row < rows; ++row)
        scales[row] = roundInputRow(input + row * m_inputs, m_inputs, &bytes[row * m_depth]);
    return {.bytes = bytes.data(), .scales = scales.data(), .count = rows, .depth = m_depth};
}

void Int8Matrix::multiplyPanels(const Int8Rows& rows, std::int64_t first, std::int64_t end, float* result) const {
    const auto* panels = reinterpret_cast<const std::int8_t*>(m_panels.data());
    const auto width = m_kernel.panelWidth;
    for (auto output = first * width; output < end * width; output += width)
        m_kernel.multiplyPanel(rows,
                               {.bytes = panels + output * m_depth,
                                .offsets = &m_offsets[output],
                                .scales = &m_scales[output],
                                .biases = &m_biases[output],
                                .outputs = std::min(width, m_outputs - output)},
                               result + output, m_outputs);
}

void Int8Matrix::multiply(const float* input, std::int64_t rows, float* result) const {
    if (rows < fewestRowsToShare) {
        const auto rounded = roundRows(input, rows);
        parallelFor(panelCount(), 1,
                    [&](std::int64_t first, std::int64_t end) { multiplyPanels(rounded, first, end, result); });
        return;
    }
    parallelFor(rows, 1, [&](std::int64_t begin, std::int64_t end) {
        const auto blocks = blocksOf(end - begin, mostRowsPerBlock);
        for (std::int64_t block = 0; block < blocks; ++block) {
            const auto first = begin + (end - begin) * block / blocks;
            const auto count = begin + (end - begin) * (block + 1) / blocks - first;
            multiplyPanels(roundRows(input + first * m_inputs, count), 0, panelCount(), result + first * m_outputs);
        }
    });
}

}
