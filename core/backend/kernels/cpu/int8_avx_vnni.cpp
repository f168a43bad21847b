#include "core/backend/kernels/cpu/int8_tiles.h"

#include <immintrin.h>

namespace trainyard::backend {
namespace {

struct AvxVnni {
    using Sums = std::int32_t __attribute__((vector_size(32)));
    using Floats = float __attribute__((vector_size(32)));
    static constexpr int tileRows = 6;
    static constexpr int panelVectors = 2;

    static Sums addProducts(Sums sums, Sums inputs, Sums weights) {
        return Sums(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
    }
};

}

Int8Kernel avxVnniInt8() { return Int8Tiles<AvxVnni>::kernel("AVX-VNNI"); }

}
