#include "core/backend/kernels/cpu/gemm_tiles.h"

namespace trainyard::backend {
namespace {

struct Avx512 {
    using Vector = float __attribute__((vector_size(64)));
    static constexpr int panelVectors = 4;
    static constexpr int depthPerWord = 1;

    static Vector multiplyAdd(Vector sum, const float* left, Vector right) { return sum + *left * right; }
};

}

GemmKernel avx512Gemm() { return GemmTiles<Avx512>::kernel("AVX-512"); }

}
