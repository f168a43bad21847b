#include "core/predict/onnx_layers.h"

#include "core/models/matrices.h"
#include "core/tensor/int8_rounding.h"

#include <numbers>

namespace trainyard {
namespace {

struct RoundedMatrix {
    std::vector<std::int8_t> values;
    std::vector<float> scales;  // of each row, before any transposing
};

RoundedMatrix roundedMatrix(const TensorData& matrix, bool transposes) {
    const auto rows = matrix.shape[0];
    const auto columns = matrix.shape[1];
    const auto weights = toFloats(matrix);
    RoundedMatrix rounded{.values = std::vector<std::int8_t>(weights.size())};
    std::vector<std::int8_t> line(columns);
    for (std::int64_t row = 0; row < rows; ++row) {
        rounded.scales.push_back(roundToInt8(std::span(weights).subspan(row * columns, columns), line));
        for (std::int64_t column = 0; column < columns; ++column)
            rounded.values[transposes ? column * rows + row : row * columns + column] = line[column];
    }
    return rounded;
}

}

OnnxValue OnnxLayers::lookUp(const std::string& layer, const OnnxValue& rows, bool int8) {
    const auto& table = weightOf(layer);
    if (!int8) return m_graph.node("Gather", {m_graph.floats(layer + ".weight", table), rows});
    auto [values, scales] = roundedMatrix(table, false);
    const auto bytes = m_graph.node("Gather", {m_graph.int8s(layer + ".int8", table.shape, std::move(values)), rows});
    const auto ofTable = m_graph.floats(layer + ".scales", makeTensor({table.shape[0], 1}, std::move(scales)));
    return m_graph.node("Mul", {m_graph.cast(bytes, OnnxType::Float), m_graph.node("Gather", {ofTable, rows})});
}

OnnxValue OnnxLayers::withBias(const std::string& layer, const OnnxValue& product) {
    const auto bias = m_weights.find(layer + ".bias");
    return bias == m_weights.end() ? product
                                   : m_graph.node("Add", {product, m_graph.floats(bias->first, bias->second)});
}

// DynamicQuantizeLinear would take one scale for the whole batch, so that a text's answer depended on the others.
const OnnxLayers::RoundedRows& OnnxLayers::roundedInput(const OnnxValue& input) {
    if (const auto found = m_roundedInputs.find(input); found != m_roundedInputs.end()) return found->second;
    auto& graph = m_graph;
    const OnnxAttributes eachRow{{"axes", Shape{-1}}};
    const auto range = graph.node("Max", {graph.node("ReduceMax", {input}, eachRow),
                                          graph.node("Neg", {graph.node("ReduceMin", {input}, eachRow)}),
                                          graph.number(leastInt8Range)});
    const auto scaled = graph.node("Mul", {input, graph.node("Div", {graph.number(largestInt8), range})});
    return m_roundedInputs[input] = {
               .bytes = graph.node("QuantizeLinear", {scaled, graph.number(1), graph.byte(int8Offset)}),
               .scales = graph.node("Div", {range, graph.number(largestInt8)})};
}

OnnxValue OnnxLayers::linear(const std::string& layer, const OnnxValue& input, bool int8) {
    auto& graph = m_graph;
    const auto& matrix = weightOf(layer);
    if (!int8)
        return withBias(layer,
                        graph.node("MatMul", {input, graph.floats(layer + ".weight", transposedMatrix(matrix))}));
    auto [values, scales] = roundedMatrix(matrix, true);
    const auto& rows = roundedInput(input);
    const auto weights = graph.int8s(layer + ".int8", {matrix.shape[1], matrix.shape[0]}, std::move(values));
    const auto sums = graph.node("MatMulInteger", {rows.bytes, weights, graph.byte(int8Offset)});
    const auto ofOutputs = graph.floats(layer + ".scales", makeTensor({matrix.shape[0]}, std::move(scales)));
    const auto scaled = graph.node("Mul", {graph.cast(sums, OnnxType::Float), ofOutputs});
    return withBias(layer, graph.node("Mul", {scaled, rows.scales}));
}

OnnxValue OnnxLayers::tiedLinear(const std::string& layer, const std::string& table, const OnnxValue& input) {
    const auto matrix = m_graph.floats(table + ".weight", weightOf(table));
    return withBias(layer, m_graph.node("Gemm", {input, matrix}, {{"transB", 1}}));
}

OnnxValue OnnxLayers::norm(const std::string& layer, const OnnxValue& input) {
    std::vector inputs{input, m_graph.floats(layer + ".weight", weightOf(layer))};
    if (const auto shift = m_weights.find(layer + ".bias"); shift != m_weights.end())
        inputs.push_back(m_graph.floats(shift->first, shift->second));
    return m_graph.node("LayerNormalization", inputs, {{"epsilon", m_normEpsilon}});
}

OnnxValue OnnxLayers::unitNorm(const OnnxValue& input, std::int64_t width) {
    const auto ones = m_graph.floats("ones", makeTensor({width}, std::vector(width, 1.0F)));
    return m_graph.node("LayerNormalization", {input, ones}, {{"epsilon", 1e-12F}});
}

// GELU is spelt as PyTorch exports it, which runtimes recognize and fuse.
OnnxValue OnnxLayers::activate(const OnnxValue& input, Activation activation) {
    auto& graph = m_graph;
    const auto gatedBy = [&](const OnnxValue& sign) {
        const auto doubled = graph.node("Mul", {input, graph.node("Add", {sign, graph.number(1)})});
        return graph.node("Mul", {doubled, graph.number(0.5F)});
    };
    switch (activation) {
    case Activation::Relu: return graph.node("Relu", {input});
    case Activation::Tanh: return graph.node("Tanh", {input});
    case Activation::Silu: return graph.node("Mul", {input, graph.node("Sigmoid", {input})});
    case Activation::Gelu:
        return gatedBy(graph.node("Erf", {graph.node("Div", {input, graph.number(std::numbers::sqrt2_v<float>)})}));
    case Activation::GeluTanh: break;
    }
    const auto cube = graph.node("Mul", {input, graph.node("Mul", {input, input})});
    const auto inner = graph.node("Add", {input, graph.node("Mul", {cube, graph.number(0.044715F)})});
    const float slope = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    return gatedBy(graph.node("Tanh", {graph.node("Mul", {inner, graph.number(slope)})}));
}

}
