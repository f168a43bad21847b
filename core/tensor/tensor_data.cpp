#include "core/tensor/tensor_data.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <cstring>
#include <functional>
#include <numeric>

namespace trainyard {
namespace {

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
    case ElementType::Float16: return converted<c10::Half>(tensor);
    case ElementType::BFloat16: return converted<c10::BFloat16>(tensor);
    case ElementType::Float64: return converted<double>(tensor);
    case ElementType::Float32: break;
    }
    return converted<float>(tensor);
}

TensorData toBFloat16(const TensorData& tensor) {
    const auto floats = toFloats(tensor);
    const auto owner = std::make_shared<const std::vector<c10::BFloat16>>(floats.begin(), floats.end());
    return {tensor.shape, ElementType::BFloat16, owner->data(), owner};
}

}
