#pragma once

#include <bit>
#include <cstdint>

// Compiles a loop once per instruction set; the loader picks the best that the processor has.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TRAINYARD_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define TRAINYARD_VECTORIZED
#endif

namespace trainyard::backend {

// exp(x) for x <= 0, to about 2e-7 of its value. Unlike std::exp, it vectorizes.
inline float expNonPositive(float x) {
    constexpr float roundingShift = 0x1.8p23F;  // adding it leaves the nearest integer in the low bits
    x = x < -80.0F ? -80.0F : x;
    const float shifted = x * 1.44269504F + roundingShift;
    const float exponent = shifted - roundingShift;
    const float r = (x - exponent * 0.693359375F) + exponent * 2.12194440e-4F;  // ln 2, in two parts
    const float series =
        1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
    return series * std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U);
}

}
