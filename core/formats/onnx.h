#pragma once

#include "core/base/strings.h"
#include "core/formats/protobuf.h"
#include "core/tensor/tensor_data.h"

#include <filesystem>
#include <variant>

namespace trainyard {

// The numbers are ONNX's.
enum class OnnxType { Float = 1, Uint8 = 2, Int8 = 3, Int64 = 7, Bool = 9 };

// The name of a tensor in a graph.
using OnnxValue = std::string;
using OnnxAttributes = std::map<std::string, std::variant<int, float, Shape>>;

// An input or output of a graph.
struct OnnxPort {
    std::string name;
    OnnxType type = OnnxType::Float;
    std::vector<std::variant<std::int64_t, std::string>> axes;  // a size, or the name of one that may vary
    std::string meaning;

    // Such as "int64 [batch, length]".
    std::string typeText() const;
};

// Builds an ONNX model from the standard operators of one operator set. Nodes have to be added after their inputs.
class OnnxGraph {
public:
    static constexpr int operatorSet = 17;
    // A message of Protocol Buffers has to be below 2 GiB.
    static constexpr std::size_t mostBytesInOneFile = 2'000'000'000;

    OnnxValue addInput(const OnnxPort& port);
    void addOutput(const OnnxPort& port, const OnnxValue& value);
    OnnxValue node(const std::string& operation, const std::vector<OnnxValue>& inputs,
                   const OnnxAttributes& attributes = {});
    OnnxValue cast(const OnnxValue& value, OnnxType type);
    // The elements from `first` up to `end` along one axis.
    OnnxValue slice(const OnnxValue& value, int axis, std::int64_t first, std::int64_t end);
    OnnxValue withAxes(const OnnxValue& value, const Shape& axes) { return node("Unsqueeze", {value, integers(axes)}); }
    // Each vector along the last axis, scaled to length 1. A vector of zeros stays one.
    OnnxValue unitLength(const OnnxValue& value);

    // Constants. One whose name is taken is not added again. Floats have to be float32, and are not copied.
    OnnxValue floats(const std::string& name, const TensorData& tensor);
    OnnxValue int8s(const std::string& name, const Shape& shape, std::vector<std::int8_t> values);
    OnnxValue integers(const std::vector<std::int64_t>& values);
    OnnxValue number(float value);
    OnnxValue integer(std::int64_t value);
    OnnxValue byte(std::uint8_t value);

    const std::vector<OnnxPort>& inputs() const { return m_inputs; }
    const std::vector<OnnxPort>& outputs() const { return m_outputs; }

    // Weights of more than `mostBytes` in all go into FILE_data beside it, where runtimes look for them.
    void write(const std::filesystem::path& file, const std::map<std::string, std::string>& metadata,
               std::size_t mostBytes = mostBytesInOneFile) const;

private:
    struct Constant {
        OnnxType type = OnnxType::Float;
        Shape shape;
        std::string_view bytes;
        std::shared_ptr<const void> owner;
    };

    template <typename Element>
    OnnxValue constant(const std::string& name, OnnxType type, const Shape& shape, std::vector<Element> values);
    void addNode(const std::string& operation, const std::vector<OnnxValue>& inputs, const OnnxAttributes& attributes,
                 const OnnxValue& output);

    std::vector<OnnxPort> m_inputs;
    std::vector<OnnxPort> m_outputs;
    std::vector<ProtobufMessage> m_nodes;
    std::map<std::string, Constant> m_constants;
};

}
