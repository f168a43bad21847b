#include "core/backend/kernels/cpu/gemm_tiles.h"

namespace trainyard::backend {
namespace {

struct Avx2 {
    using Vector = float __attribute__((vector_size(32)));
    static constexpr int panelVectors = 2;
    static constexpr int depthPerWord = 1;

    static Vector multiplyAdd(Vector sum, const float* left, Vector right) { return sum + *left * right; }
};

}

GemmKernel avx2Gemm() { return GemmTiles<Avx2>::kernel("AVX2"); }

}
