#include "core/backend/kernels/cpu/gemm_tiles.h"

#include <immintrin.h>

#include <bit>

namespace trainyard::backend {
namespace {

struct Avx512Bfloat16 {
    using Vector = float __attribute__((vector_size(64)));
    static constexpr int panelVectors = 4;
    static constexpr int depthPerWord = 2;

    static Vector pairNeighbours(Vector first, Vector second) {
        return std::bit_cast<Vector>(_mm512_cvtne2ps_pbh(second, first));
    }

    static Vector pairLanes(Vector first, Vector second) {
        using Halves = std::uint16_t __attribute__((vector_size(64)));
        const auto halves = std::bit_cast<Halves>(pairNeighbours(first, second));
        return std::bit_cast<Vector>(__builtin_shufflevector(halves, halves, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                                             6, 22, 7, 23, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                             14, 30, 15, 31));
    }

    static Vector multiplyAdd(Vector sum, const float* left, Vector right) {
        return _mm512_dpbf16_ps(sum, std::bit_cast<__m512bh>(_mm512_set1_ps(*left)), std::bit_cast<__m512bh>(right));
    }
};

}

GemmKernel avx512Bfloat16Gemm() { return GemmTiles<Avx512Bfloat16>::kernel("AVX-512 bf16"); }

}
