#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace trainyard {

enum class ElementType { Float32, Float16, BFloat16, Float64 };

using Shape = std::vector<std::int64_t>;

// A row-major array in main memory, with no tie to LibTorch. Copies share the bytes.
struct TensorData {
    Shape shape;
    ElementType type = ElementType::Float32;
    const void* bytes = nullptr;
    std::shared_ptr<const void> owner;
};

using NamedTensors = std::map<std::string, TensorData>;

std::size_t elementSize(ElementType type);
std::int64_t elementCount(const Shape& shape);
std::size_t byteSize(const TensorData& tensor);
std::string shapeText(const Shape& shape);

TensorData makeTensor(Shape shape, std::vector<float> values);
std::vector<float> toFloats(const TensorData& tensor);
// Rounded to the nearest.
TensorData toBFloat16(const TensorData& tensor);

}
