#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// How GGUF stores a tensor's values.
namespace trainyard {

// The numbers are the format's. A quantized type holds blocks of small whole numbers, each block with its scale.
enum class GgufType : std::uint32_t { F32 = 0, F16 = 1, Q5_0 = 6, Q8_0 = 8, Q4_K = 12, Q6_K = 14 };

// The values in one block. The length of a tensor's rows has to be a multiple of it.
std::int64_t blockLength(GgufType type);
std::int64_t encodedSize(GgufType type, std::int64_t values);

// From this size on, a value is infinite in float16.
inline constexpr float float16Overflow = 65520;

// `values` are whole blocks. Unless the type is F32, they are finite and smaller in size than float16Overflow.
std::string encodeBlocks(GgufType type, std::span<const float> values);
// The values that whole blocks stand for.
std::vector<float> decodeBlocks(GgufType type, std::string_view bytes);

}
