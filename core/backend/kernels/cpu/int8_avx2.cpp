#include "core/backend/kernels/cpu/int8_tiles.h"

#include <immintrin.h>

namespace trainyard::backend {
namespace {

struct Avx2Words {
    using Sums = std::int32_t __attribute__((vector_size(32)));
    using Floats = float __attribute__((vector_size(32)));
    static constexpr int tileRows = 4;
    static constexpr int panelVectors = 2;

    // The instruction for bytes would saturate, so the even and the odd bytes are widened and multiplied apart.
    static Sums addProducts(Sums sums, Sums inputs, Sums weights) {
        const auto even = _mm256_madd_epi16(_mm256_srli_epi16(_mm256_slli_epi16(__m256i(inputs), 8), 8),
                                            _mm256_srai_epi16(_mm256_slli_epi16(__m256i(weights), 8), 8));
        const auto odd =
            _mm256_madd_epi16(_mm256_srli_epi16(__m256i(inputs), 8), _mm256_srai_epi16(__m256i(weights), 8));
        return sums + Sums(even) + Sums(odd);
    }
};

}

Int8Kernel avx2Int8() { return Int8Tiles<Avx2Words>::kernel("AVX2"); }

}
