#pragma once

#include <cstdint>
#include <vector>

// Matrix products in 8-bit integers, for prediction. Each row of the input and each row of the weights is rounded with
// a scale of its own, and the sums are exact. So the result depends neither on the other rows nor on the processor.
namespace trainyard::backend {

// The instructions multiply this many neighbouring bytes at once, and add them up.
inline constexpr std::int64_t bytesPerSum = 4;

// Rows of the input after rounding. The instructions take one unsigned factor, so each byte has int8Offset added.
struct Int8Rows {
    const std::uint8_t* bytes = nullptr;
    const float* scales = nullptr;
    std::int64_t count = 0;
    std::int64_t depth = 0;  // a multiple of bytesPerSum
};

// The weights of some neighbouring outputs. All arrays are padded to the kernel's panelWidth.
struct Int8Panel {
    const std::int8_t* bytes = nullptr;     // [depth / bytesPerSum][panelWidth][bytesPerSum]
    const std::int32_t* offsets = nullptr;  // what the input's offset adds to each output's sum
    const float* scales = nullptr;
    const float* biases = nullptr;
    std::int64_t outputs = 0;
};

struct Int8Kernel {
    const char* name = "";
    std::int64_t panelWidth = 0;
    void (*multiplyPanel)(const Int8Rows& rows, const Int8Panel& panel, float* result, std::int64_t stride) = nullptr;
};

// Those that this processor can run, the fastest first. The last one runs anywhere.
const std::vector<Int8Kernel>& int8Kernels();

Int8Kernel avx512VnniInt8();
Int8Kernel avxVnniInt8();
Int8Kernel avx2Int8();
Int8Kernel portableInt8();

// Gives each row the values that it would have after being stored in 8 bits.
void roundRowsInPlace(float* values, std::int64_t rows, std::int64_t width);

// A linear layer's weights, rounded and laid out for one kernel.
class Int8Matrix {
public:
    // `weights` is [outputs, inputs], and `biases` may be null.
    Int8Matrix(const Int8Kernel& kernel, const float* weights, const float* biases, std::int64_t outputs,
               std::int64_t inputs);

    // Fills [rows, outputs] with the input times the weights' transpose, plus the biases.
    void multiply(const float* input, std::int64_t rows, float* result) const;

private:
    struct alignas(64) CacheLine {
        std::int8_t bytes[64];  // NOLINT(modernize-avoid-c-arrays): the lines are read as one array
    };

    std::int64_t panelCount() const { return (m_outputs + m_kernel.panelWidth - 1) / m_kernel.panelWidth; }
    Int8Rows roundRows(const float* input, std::int64_t rows) const;
    void multiplyPanels(const Int8Rows& rows, std::int64_t first, std::int64_t end, float* result) const;

    Int8Kernel m_kernel;
    std::int64_t m_outputs;
    std::int64_t m_inputs;
    std::int64_t m_depth;
    std::vector<CacheLine> m_panels;
    std::vector<std::int32_t> m_offsets;
    std::vector<float> m_scales;
    std::vector<float> m_biases;
};

}
