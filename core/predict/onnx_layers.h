#pragma once

#include "core/formats/onnx.h"
#include "core/tensor/specs.h"

namespace trainyard {

// Adds single layers to an ONNX graph. Each goes by its name in docs/architecture.md, without .weight or .bias.
class OnnxLayers {
public:
    // The graph has to outlive it.
    OnnxLayers(OnnxGraph& graph, NamedTensors weights, double normEpsilon)
        : m_graph(graph), m_weights(std::move(weights)), m_normEpsilon(static_cast<float>(normEpsilon)) {}

    OnnxGraph& graph() const { return m_graph; }
    bool has(const std::string& layer) const { return m_weights.contains(layer + ".weight"); }
    const TensorData& weightOf(const std::string& layer) const { return m_weights.at(layer + ".weight"); }

    // With `int8` these two round as core/tensor/int8_rounding.h says.
    OnnxValue lookUp(const std::string& layer, const OnnxValue& rows, bool int8 = false);
    OnnxValue linear(const std::string& layer, const OnnxValue& input, bool int8 = false);
    // A linear layer with the matrix of an embedding table.
    OnnxValue tiedLinear(const std::string& layer, const std::string& table, const OnnxValue& input);
    OnnxValue norm(const std::string& layer, const OnnxValue& input);
    // With no gain or shift.
    OnnxValue unitNorm(const OnnxValue& input, std::int64_t width);
    OnnxValue activate(const OnnxValue& input, Activation activation);

private:
    struct RoundedRows {
        OnnxValue bytes;
        OnnxValue scales;
    };

    OnnxValue withBias(const std::string& layer, const OnnxValue& product);
    const RoundedRows& roundedInput(const OnnxValue& input);

    OnnxGraph& m_graph;
    NamedTensors m_weights;
    float m_normEpsilon;
    std::map<OnnxValue, RoundedRows> m_roundedInputs;  // the query, key and value share theirs
};

}
