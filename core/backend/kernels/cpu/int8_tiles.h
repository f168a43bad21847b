#pragma once

#include "core/backend/kernels/cpu/int8_matrix.h"

#include <cstring>

namespace trainyard::backend {

// The int8 product for one instruction set. `Isa` has the vector types Sums and Floats, the size of a tile in tileRows
// and panelVectors, and addProducts(sums, inputs, weights), which adds the products of four pairs of bytes to each sum.
// It is local to the file that is compiled for that set, so the linker cannot swap these functions for another set's.
template <typename Isa>
class Int8Tiles {
public:
    static Int8Kernel kernel(const char* name) { return {name, panelWidth, multiplyPanel}; }

private:
    using Sums = Isa::Sums;
    using Floats = Isa::Floats;
    static constexpr std::int64_t lanes = sizeof(Sums) / sizeof(std::int32_t);
    static constexpr std::int64_t panelWidth = lanes * Isa::panelVectors;

    template <typename Loaded>
    static Loaded load(const void* from) {
        Loaded loaded;
        std::memcpy(&loaded, from, sizeof loaded);
        return loaded;
    }

    static void multiplyPanel(const Int8Rows& rows, const Int8Panel& panel, float* result, std::int64_t stride) {
        for (std::int64_t first = 0; first < rows.count; first += Isa::tileRows)
            multiplyTile<Isa::tileRows>(rows, first, panel, result + first * stride, stride);
    }

    template <int Rows>
    static void multiplyTile(const Int8Rows& rows, std::int64_t first, const Int8Panel& panel, float* result,
                             std::int64_t stride) {
        if constexpr (Rows > 1)
            if (rows.count - first < Rows) return multiplyTile<Rows - 1>(rows, first, panel, result, stride);

        Sums sums[Rows][Isa::panelVectors] = {};  // NOLINT(modernize-avoid-c-arrays): they have to stay in registers
        const auto depth = rows.depth;
        const auto* inputs = rows.bytes + first * depth;
        const auto* weights = panel.bytes;
        for (std::int64_t step = 0; step < depth; step += bytesPerSum, weights += bytesPerSum * panelWidth) {
#pragma GCC unroll 8
            for (int row = 0; row < Rows; ++row) {
                const Sums input = Sums{} + load<std::int32_t>(inputs + row * depth + step);
#pragma GCC unroll 4
                for (int i = 0; i < Isa::panelVectors; ++i)
                    sums[row][i] = Isa::addProducts(sums[row][i], input, load<Sums>(weights + i * sizeof(Sums)));
            }
        }
#pragma GCC unroll 8
        for (int row = 0; row < Rows; ++row)
#pragma GCC unroll 4
            for (int i = 0; i < Isa::panelVectors; ++i)
                store(sums[row][i], rows.scales[first + row], panel, i * lanes, result + row * stride);
    }

    [[gnu::always_inline]] static void store(Sums sums, float rowScale, const Int8Panel& panel, std::int64_t output,
                                             float* row) {
        const auto exact = __builtin_convertvector(sums - load<Sums>(panel.offsets + output), Floats);
        const Floats values =
            exact * load<Floats>(panel.scales + output) * rowScale + load<Floats>(panel.biases + output);
        if (output + lanes <= panel.outputs) [[likely]]
            std::memcpy(row + output, &values, sizeof values);
        else if (output < panel.outputs)
            storeFirst(values, panel.outputs - output, row + output);
    }

    [[gnu::noinline]] static void storeFirst(Floats values, std::int64_t count, float* to) {
        std::memcpy(to, &values, count * sizeof(float));
    }
};

}
