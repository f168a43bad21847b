#include "core/tensor/tensor_data.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

namespace trainyard {
namespace {

struct HalfBits {
    std::uint16_t bits;

    explicit operator float() const {
        const std::uint32_t sign = (bits & 0x8000U) << 16U;
        const std::uint32_t exponent = (bits >> 10U) & 0x1fU;
        const std::uint32_t fraction = bits & 0x3ffU;
        if (exponent == 0)  // zero or subnormal
            return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(fraction) * 0x1p-24F));
        const std::uint32_t rebiased = exponent == 0x1fU ? 0xffU : exponent + 127 - 15;
        return std::bit_cast<float>(sign | rebiased << 23U | fraction << 13U);
    }
};

// The upper half of a float.
struct BFloat16Bits {
    std::uint16_t bits;

    explicit operator float() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U); }
};

// Rounds to the nearest value, and a tie to the even one, as PyTorch does.
BFloat16Bits nearestBFloat16(float value) {
    if (std::isnan(value)) return {0x7fc0};
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return {static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U)};
}

template <typename Element>
std::vector<float> converted(const TensorData& tensor) {
    std::vector<float> values(elementCount(tensor.shape));
    const auto* bytes = static_cast<const char*>(tensor.bytes);
    for (std::size_t i = 0; i < values.size(); ++i) {
        Element element{};
        std::memcpy(&element, bytes + i * sizeof(Element), sizeof(Element));  // a file need not align its tensors
        values[i] = static_cast<float>(element);
    }
    return values;
}

}

std::size_t elementSize(ElementType type) {
    if (type == ElementType::Float64) return 8;
    return type == ElementType::Float32 ? 4 : 2;
}

std::int64_t elementCount(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

std::size_t byteSize(const TensorData& tensor) { return elementCount(tensor.shape) * elementSize(tensor.type); }

std::string shapeText(const Shape& shape) {
    std::string text = "[";
    for (const auto size : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(size);
    return text + "]";
}

TensorData makeTensor(Shape shape, std::vector<float> values) {
    const auto owner = std::make_shared<const std::vector<float>>(std::move(values));
    return {.shape = std::move(shape), .bytes = owner->data(), .owner = owner};
}

std::vector<float> toFloats(const TensorData& tensor) {
    switch (tensor.type) {
    case ElementType::Float16: return converted<HalfBits>(tensor);
    case ElementType::BFloat16: return converted<BFloat16Bits>(tensor);
    case ElementType::Float64: return converted<double>(tensor);
    case ElementType::Float32: break;
    }
    return converted<float>(tensor);
}

TensorData toBFloat16(const TensorData& tensor) {
    const auto floats = toFloats(tensor);
    const auto owner = std::make_shared<std::vector<BFloat16Bits>>(floats.size());
    std::ranges::transform(floats, owner->begin(), nearestBFloat16);
    return {tensor.shape, ElementType::BFloat16, owner->data(), owner};
}

}
