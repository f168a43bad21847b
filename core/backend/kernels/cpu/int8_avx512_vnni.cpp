#include "core/backend/kernels/cpu/int8_tiles.h"

#include <immintrin.h>

namespace trainyard::backend {
namespace {

struct Avx512Vnni {
    using Sums = std::int32_t __attribute__((vector_size(64)));
    using Floats = float __attribute__((vector_size(64)));
    static constexpr int tileRows = 6;
    static constexpr int panelVectors = 4;

    static Sums addProducts(Sums sums, Sums inputs, Sums weights) {
        return Sums(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
    }
};

}

Int8Kernel avx512VnniInt8() { return Int8Tiles<Avx512Vnni>::kernel("AVX-512 VNNI"); }

}
