#include "core/predict/onnx_encoder.h"

#include "core/tensor/relative_buckets.h"

#include <cmath>
#include <format>

namespace trainyard {
namespace {

class OnnxEncoder {
public:
    OnnxEncoder(OnnxLayers& layers, const LearnerSpec& spec, OnnxEncoderOptions options)
        : m_layers(layers), m_graph(layers.graph()), m_spec(spec.encoder), m_block(m_spec.block),
          m_infilling(spec.infilling), m_options(options), m_roundsTokens(options.int8 && !spec.sharesTokenTable()) {
        // No family of encoders has these, so they could not be checked.
        if (m_block.norm != NormKind::LayerNorm || m_spec.keyValueHeads() != m_spec.heads || m_block.queryKeyNorm ||
            m_block.rotaryScaling.factor != 1)
            throw std::logic_error("The ONNX export does not have this kind of block");
    }

    OnnxEncoding build() {
        addInputs();
        auto hidden = embeddings();
        for (std::int64_t layer = 0; layer < m_spec.layers; ++layer) hidden = block(layer, hidden);
        if (m_block.normPlace == NormPlace::Pre) hidden = m_layers.norm("final_norm", hidden);
        return {.hidden = hidden, .mask = m_graph.cast(m_mask, OnnxType::Float), .places = m_places};
    }

private:
    struct Rotation {
        OnnxValue cosines;
        OnnxValue sines;
    };

    OnnxValue add(const OnnxValue& left, const OnnxValue& right) { return m_graph.node("Add", {left, right}); }
    OnnxValue multiply(const OnnxValue& left, const OnnxValue& right) { return m_graph.node("Mul", {left, right}); }
    OnnxValue project(const std::string& layer, const OnnxValue& input) {
        return m_layers.linear(layer, input, m_options.int8);
    }
    OnnxValue tokenInput(const std::string& name, const std::string& meaning) {
        return m_graph.addInput({name, OnnxType::Int64, {"batch", "length"}, meaning});
    }

    void addInputs() {
        m_ids = tokenInput("input_ids", "The tokens");
        m_mask = tokenInput("attention_mask", "1 for a token, and 0 for padding");
        if (m_options.takesTypes)
            m_types = tokenInput(
                "token_type_ids",
                m_infilling ? std::format("Each source's number from 0, and {} for the output", m_infilling->targetType)
                            : "0, and 1 in the second text of a pair");
        const auto counted = m_graph.node("CumSum", {m_mask, m_graph.integer(1)});
        m_places = m_graph.node("Sub", {counted, m_mask});
        // Padding gets position 0, so that any amount of it fits the table.
        m_positions =
            multiply(m_infilling ? tokenInput("position_ids", "Each token's position, from 0") : m_places, m_mask);
    }

    OnnxValue embeddings() {
        auto sum = m_layers.lookUp("embeddings.token", m_ids, m_roundsTokens);
        if (m_spec.tokenTypes > 0)
            sum = add(sum, m_layers.lookUp("embeddings.type", m_types.empty() ? m_graph.integer(0) : m_types));
        if (m_block.positions == PositionKind::Learned)
            sum = add(sum,
                      m_layers.lookUp("embeddings.position", add(m_positions, m_graph.integer(m_spec.firstPosition))));
        if (m_spec.taskTypes > 0) sum = add(sum, m_layers.lookUp("embeddings.task", m_graph.integer(0)));
        return m_layers.norm("embeddings.norm", sum);
    }

    // [batch, queries, keys]: how far each key lies after each query.
    OnnxValue distancesOf(const OnnxValue& positions) {
        return m_graph.node("Sub", {m_graph.withAxes(positions, {1}), m_graph.withAxes(positions, {2})});
    }

    // [batch, 1 or heads, 1 or queries, keys], to add to the scores.
    const OnnxValue& scoreBias(bool isLocal) {
        auto& graph = m_graph;
        auto& bias = m_scoreBiases[isLocal];
        if (!bias.empty()) return bias;
        auto isHidden = graph.withAxes(graph.node("Equal", {m_mask, graph.integer(0)}), {1});
        if (m_infilling) {
            const auto isTarget = graph.node("Equal", {m_types, graph.integer(m_infilling->targetType)});
            const auto isLater = graph.node("Greater", {distancesOf(m_places), graph.integer(0)});
            isHidden = graph.node("Or", {isHidden, graph.node("And", {graph.withAxes(isTarget, {1}), isLater})});
        }
        if (isLocal) {
            const auto distances = graph.node("Abs", {distancesOf(m_positions)});
            isHidden = graph.node(
                "Or", {isHidden, graph.node("Greater", {distances, graph.integer(m_block.slidingWindow - 1)})});
        }
        bias = graph.withAxes(multiply(graph.cast(isHidden, OnnxType::Float), graph.number(onnxMaskedScore)), {1});
        if (m_block.relativeBuckets > 0)
            bias = add(bias, graph.node("Transpose", {onnxRelativeBias(m_layers, m_block, distancesOf(m_positions))},
                                        {{"perm", Shape{0, 3, 1, 2}}}));
        return bias;
    }

    // [batch, length, 1, half a head]. The angles come from a table, since float32 would blur those of late positions.
    const Rotation& rotationFor(double base) {
        auto& rotation = m_rotations[base];
        if (!rotation.cosines.empty()) return rotation;
        const auto half = m_spec.headWidth() / 2;
        std::vector<float> cosines;
        std::vector<float> sines;
        for (std::int64_t position = 0; position < m_spec.positions; ++position) {
            for (std::int64_t i = 0; i < half; ++i) {
                const double angle =
                    static_cast<double>(position) * std::pow(base, -static_cast<double>(i) / static_cast<double>(half));
                cosines.push_back(static_cast<float>(std::cos(angle)));
                sines.push_back(static_cast<float>(std::sin(angle)));
            }
        }
        const auto atPositions = [&](const char* name, std::vector<float> values) {
            const auto table = makeTensor({m_spec.positions, 1, half}, std::move(values));
            return m_graph.node("Gather",
                                {m_graph.floats(std::format("rotary_{}.{}", base, name), table), m_positions});
        };
        return rotation = {atPositions("cosines", std::move(cosines)), atPositions("sines", std::move(sines))};
    }

    OnnxValue rotated(const OnnxValue& heads, bool isLocal) {
        if (m_block.positions != PositionKind::Rotary) return heads;
        const auto& [cosines, sines] =
            rotationFor(isLocal && m_block.localRotaryBase > 0 ? m_block.localRotaryBase : m_block.rotaryBase);
        const auto half = m_spec.headWidth() / 2;
        const auto first = m_graph.slice(heads, 3, 0, half);
        const auto second = m_graph.slice(heads, 3, half, 2 * half);
        return m_graph.node("Concat",
                            {m_graph.node("Sub", {multiply(first, cosines), multiply(second, sines)}),
                             add(multiply(second, cosines), multiply(first, sines))},
                            {{"axis", 3}});
    }

    OnnxValue attention(std::int64_t layer, const std::string& prefix, const OnnxValue& input) {
        auto& graph = m_graph;
        const auto width = m_spec.width;
        const auto joint = m_block.jointQueryKeyValue ? project(prefix + "query_key_value", input) : OnnxValue();
        const auto headsOf = [&](const char* name, std::int64_t part) {
            const auto all =
                joint.empty() ? project(prefix + name, input) : graph.slice(joint, 2, part * width, (part + 1) * width);
            return graph.node("Reshape", {all, graph.integers({0, 0, m_spec.heads, m_spec.headWidth()})});
        };
        const auto transposed = [&](const OnnxValue& value, const Shape& order) {
            return graph.node("Transpose", {value}, {{"perm", order}});
        };
        const bool isLocal =
            m_block.slidingWindow > 0 && (m_block.globalLayers.empty() || !m_block.globalLayers[layer]);
        const auto queries = transposed(rotated(headsOf("query", 0), isLocal), {0, 2, 1, 3});
        const auto keys = transposed(rotated(headsOf("key", 1), isLocal), {0, 2, 3, 1});
        const auto values = transposed(headsOf("value", 2), {0, 2, 1, 3});
        const auto scores = multiply(graph.node("MatMul", {queries, keys}),
                                     graph.number(1 / std::sqrt(static_cast<float>(m_spec.headWidth()))));
        const auto mixed = graph.node("MatMul", {graph.node("Softmax", {add(scores, scoreBias(isLocal))}), values});
        return project(prefix + "attention_output",
                       graph.node("Reshape", {transposed(mixed, {0, 2, 1, 3}), graph.integers({0, 0, width})}));
    }

    OnnxValue mlp(const std::string& prefix, const OnnxValue& input) {
        if (m_block.mlp == MlpKind::Plain)
            return project(prefix + "output",
                           m_layers.activate(project(prefix + "intermediate", input), m_spec.activation));
        const auto width = m_spec.intermediate;
        const auto joint = m_block.jointGate ? project(prefix + "gate_intermediate", input) : OnnxValue();
        const auto gate = joint.empty() ? project(prefix + "gate", input) : m_graph.slice(joint, 2, 0, width);
        const auto gated =
            joint.empty() ? project(prefix + "intermediate", input) : m_graph.slice(joint, 2, width, 2 * width);
        return project(prefix + "output", multiply(m_layers.activate(gate, m_spec.activation), gated));
    }

    OnnxValue block(std::int64_t layer, const OnnxValue& input) {
        const auto prefix = std::format("layer.{}.", layer);
        const auto attentionNorm = prefix + "attention_norm";
        const auto outputNorm = prefix + "output_norm";
        if (m_block.normPlace == NormPlace::Post) {
            const auto mixed = m_layers.norm(attentionNorm, add(attention(layer, prefix, input), input));
            return m_layers.norm(outputNorm, add(mlp(prefix, mixed), mixed));
        }
        const auto normed = m_layers.has(attentionNorm) ? m_layers.norm(attentionNorm, input) : input;
        const auto mixed = add(attention(layer, prefix, normed), input);
        return add(mlp(prefix, m_layers.norm(outputNorm, mixed)), mixed);
    }

    OnnxLayers& m_layers;
    OnnxGraph& m_graph;
    const EncoderSpec& m_spec;
    const BlockSpec& m_block;
    std::optional<InfillSpec> m_infilling;
    OnnxEncoderOptions m_options;
    bool m_roundsTokens;
    OnnxValue m_ids;
    OnnxValue m_mask;
    OnnxValue m_types;
    OnnxValue m_places;
    OnnxValue m_positions;
    std::map<bool, OnnxValue> m_scoreBiases;  // by whether the layer has a sliding window
    std::map<double, Rotation> m_rotations;   // by the base
};

}

OnnxEncoding addOnnxEncoder(OnnxLayers& layers, const LearnerSpec& spec, OnnxEncoderOptions options) {
    return OnnxEncoder(layers, spec, options).build();
}

OnnxValue onnxRelativeBias(OnnxLayers& layers, const BlockSpec& block, const OnnxValue& distances) {
    const auto& table = layers.weightOf("relative_bias");
    const auto heads = table.shape[1];
    const auto byBucket = toFloats(table);
    const auto reach = block.relativeDistance;
    std::vector<float> byDistance;
    for (auto distance = -reach; distance <= reach; ++distance)
        std::copy_n(byBucket.begin() + relativeBucket(distance, block) * heads, heads, std::back_inserter(byDistance));
    auto& graph = layers.graph();
    const auto rows = graph.node(
        "Clip", {graph.node("Add", {distances, graph.integer(reach)}), graph.integer(0), graph.integer(2 * reach)});
    return graph.node(
        "Gather",
        {graph.floats("relative_bias.by_distance", makeTensor({2 * reach + 1, heads}, std::move(byDistance))), rows});
}

}
