#include "core/formats/onnx.h"

#include "core/base/platform.h"
#include "core/base/version.h"

#include <format>
#include <utility>

// The fields' numbers are those of onnx.proto.
namespace trainyard {
namespace {

ProtobufMessage attributeProto(const std::string& name, const OnnxAttributes::mapped_type& value) {
    enum Field { Name = 1, Float = 2, Int = 3, Ints = 8, Type = 20 };
    enum Kind { OfFloat = 1, OfInt = 2, OfInts = 7 };
    ProtobufMessage attribute;
    attribute.addBytes(Name, name);
    if (const auto* whole = std::get_if<int>(&value)) return attribute.addInteger(Int, *whole).addInteger(Type, OfInt);
    if (const auto* real = std::get_if<float>(&value))
        return attribute.addFloat(Float, *real).addInteger(Type, OfFloat);
    for (const auto each : std::get<Shape>(value)) attribute.addInteger(Ints, each);
    return attribute.addInteger(Type, OfInts);
}

ProtobufMessage valueInfoProto(const OnnxPort& port) {
    enum DimensionField { Size = 1, SizeName = 2 };
    enum TensorField { ElementType = 1, TensorShape = 2 };
    enum Field { Name = 1, Type = 2, DocString = 3 };
    ProtobufMessage shape;
    for (const auto& axis : port.axes) {
        const auto* size = std::get_if<std::int64_t>(&axis);
        shape.addMessage(1, size ? ProtobufMessage().addInteger(Size, *size)
                                 : ProtobufMessage().addBytes(SizeName, std::get<std::string>(axis)));
    }
    const auto tensor =
        ProtobufMessage().addInteger(ElementType, static_cast<int>(port.type)).addMessage(TensorShape, shape);
    return ProtobufMessage()
        .addBytes(Name, port.name)
        .addMessage(Type, ProtobufMessage().addMessage(1, tensor))
        .addBytes(DocString, port.meaning);
}

ProtobufMessage entryProto(const std::string& key, const std::string& value) {
    return ProtobufMessage().addBytes(1, key).addBytes(2, value);
}

// All of a ModelProto but its graph.
ProtobufMessage modelProto(const std::map<std::string, std::string>& metadata) {
    enum Field { IrVersion = 1, Producer = 2, ProducerVersion = 3, OperatorSet = 8, Metadata = 14 };
    constexpr int irVersion = 8;  // the one that came with the operator set
    ProtobufMessage model;
    model.addInteger(IrVersion, irVersion).addBytes(Producer, "Trainyard").addBytes(ProducerVersion, version());
    model.addMessage(OperatorSet, ProtobufMessage().addBytes(1, "").addInteger(2, OnnxGraph::operatorSet));
    for (const auto& [key, value] : metadata) model.addMessage(Metadata, entryProto(key, value));
    return model;
}

}

std::string OnnxPort::typeText() const {
    Strings sizes;
    for (const auto& axis : axes)
        sizes.push_back(std::visit([](const auto& size) { return std::format("{}", size); }, axis));
    const auto* element = type == OnnxType::Float ? "float32" : type == OnnxType::Bool ? "bool" : "int64";
    return std::format("{} [{}]", element, join(sizes, ", "));
}

OnnxValue OnnxGraph::addInput(const OnnxPort& port) { return m_inputs.emplace_back(port).name; }

void OnnxGraph::addOutput(const OnnxPort& port, const OnnxValue& value) {
    addNode("Identity", {value}, {}, m_outputs.emplace_back(port).name);
}

void OnnxGraph::addNode(const std::string& operation, const std::vector<OnnxValue>& inputs,
                        const OnnxAttributes& attributes, const OnnxValue& output) {
    enum Field { Input = 1, Output = 2, Name = 3, Operation = 4, Attribute = 5 };
    auto& added = m_nodes.emplace_back();
    for (const auto& input : inputs) added.addBytes(Input, input);
    added.addBytes(Output, output).addBytes(Name, output).addBytes(Operation, operation);
    for (const auto& [name, value] : attributes) added.addMessage(Attribute, attributeProto(name, value));
}

OnnxValue OnnxGraph::node(const std::string& operation, const std::vector<OnnxValue>& inputs,
                          const OnnxAttributes& attributes) {
    auto output = std::format("{}_{}", operation, m_nodes.size());
    addNode(operation, inputs, attributes, output);
    return output;
}

OnnxValue OnnxGraph::cast(const OnnxValue& value, OnnxType type) {
    return node("Cast", {value}, {{"to", static_cast<int>(type)}});
}

OnnxValue OnnxGraph::slice(const OnnxValue& value, int axis, std::int64_t first, std::int64_t end) {
    return node("Slice", {value, integers({first}), integers({end}), integers({axis})});
}

OnnxValue OnnxGraph::unitLength(const OnnxValue& value) {
    constexpr float shortest = 1e-12F;
    return node("Div", {value, node("Max", {node("ReduceL2", {value}, {{"axes", Shape{-1}}}), number(shortest)})});
}

template <typename Element>
OnnxValue OnnxGraph::constant(const std::string& name, OnnxType type, const Shape& shape, std::vector<Element> values) {
    const auto owner = std::make_shared<const std::vector<Element>>(std::move(values));
    const std::string_view bytes(reinterpret_cast<const char*>(owner->data()), owner->size() * sizeof(Element));
    return m_constants.try_emplace(name, Constant{type, shape, bytes, owner}).first->first;
}

OnnxValue OnnxGraph::floats(const std::string& name, const TensorData& tensor) {
    if (tensor.type != ElementType::Float32) throw std::invalid_argument("An ONNX constant has to be float32: " + name);
    const std::string_view bytes(static_cast<const char*>(tensor.bytes), byteSize(tensor));
    return m_constants.try_emplace(name, Constant{OnnxType::Float, tensor.shape, bytes, tensor.owner}).first->first;
}

OnnxValue OnnxGraph::int8s(const std::string& name, const Shape& shape, std::vector<std::int8_t> values) {
    return constant(name, OnnxType::Int8, shape, std::move(values));
}

OnnxValue OnnxGraph::integers(const std::vector<std::int64_t>& values) {
    std::string name = "integers";
    for (const auto value : values) name += std::format("_{}", value);
    return constant(name, OnnxType::Int64, {std::ssize(values)}, values);
}

OnnxValue OnnxGraph::number(float value) {
    return constant(std::format("number_{}", value), OnnxType::Float, {}, std::vector{value});
}

OnnxValue OnnxGraph::integer(std::int64_t value) {
    return constant(std::format("integer_{}", value), OnnxType::Int64, {}, std::vector{value});
}

OnnxValue OnnxGraph::byte(std::uint8_t value) {
    return constant(std::format("byte_{}", value), OnnxType::Uint8, {}, std::vector{value});
}

// The weights go to the file from where they lie, so the model is never in memory twice.
void OnnxGraph::write(const std::filesystem::path& file, const std::map<std::string, std::string>& metadata,
                      std::size_t mostBytes) const {
    enum TensorField { Dimension = 1, DataType = 2, TensorName = 8, RawData = 9, ExternalData = 13, Location = 14 };
    enum GraphField { Node = 1, GraphName = 2, Initializer = 5, Input = 11, Output = 12 };
    constexpr int graphField = 7;
    constexpr std::size_t leastExternalBytes = 4096;  // shapes and indices are read before any external file is

    std::size_t weightBytes = 0;
    for (const auto& [name, each] : m_constants) weightBytes += each.bytes.size();
    const auto dataName = file.filename().string() + "_data";
    std::optional<OutputFile> external;
    if (weightBytes > mostBytes) external.emplace(file.parent_path() / dataName);
    std::size_t externalBytes = 0;

    ProtobufMessage structure;
    structure.addBytes(GraphName, "model");
    for (const auto& each : m_nodes) structure.addMessage(Node, each);
    for (const auto& port : m_inputs) structure.addMessage(Input, valueInfoProto(port));
    for (const auto& port : m_outputs) structure.addMessage(Output, valueInfoProto(port));

    // Each part of the graph is some fields, and then any raw data that they announce.
    std::vector<std::pair<std::string, std::string_view>> parts{{structure.bytes(), {}}};
    for (const auto& [name, each] : m_constants) {
        ProtobufMessage tensor;
        for (const auto size : each.shape) tensor.addInteger(Dimension, size);
        tensor.addInteger(DataType, static_cast<int>(each.type)).addBytes(TensorName, name);
        auto rawData = each.bytes;
        if (external && rawData.size() >= leastExternalBytes) {
            tensor.addMessage(ExternalData, entryProto("location", dataName))
                .addMessage(ExternalData, entryProto("offset", std::to_string(externalBytes)))
                .addMessage(ExternalData, entryProto("length", std::to_string(rawData.size())))
                .addInteger(Location, 1);
            externalBytes += rawData.size();
            external->write(std::exchange(rawData, {}));
        } else {
            tensor.announce(RawData, rawData.size());
        }
        const auto start = ProtobufMessage().announce(Initializer, tensor.bytes().size() + rawData.size());
        parts.emplace_back(start.bytes() + tensor.bytes(), rawData);
    }
    if (external) external->sync();

    std::size_t graphBytes = 0;
    for (const auto& [fields, rawData] : parts) graphBytes += fields.size() + rawData.size();
    OutputFile output(file);
    output.write(modelProto(metadata).announce(graphField, graphBytes).bytes());
    for (const auto& [fields, rawData] : parts) {
        output.write(fields);
        output.write(rawData);
    }
    output.sync();
}

}
