#include "core/backend/kernels/cpu/int8_tiles.h"

namespace trainyard::backend {
namespace {

struct PortableBytes {
    using Sums = std::int32_t __attribute__((vector_size(16)));
    using Floats = float __attribute__((vector_size(16)));
    static constexpr int tileRows = 4;
    static constexpr int panelVectors = 2;

    static Sums addProducts(Sums sums, Sums inputs, Sums weights) {
        for (int shift = 0; shift < 32; shift += 8)
            sums += ((inputs >> shift) & 0xff) * ((weights << (24 - shift)) >> 24);
        return sums;
    }
};

}

Int8Kernel portableInt8() { return Int8Tiles<PortableBytes>::kernel("portable"); }

}
