#include "core/predict/onnx_heads.h"

#include <format>

namespace trainyard {
namespace {

// Turns the tokens that `mask` marks into a vector for each row.
class OnnxPooling {
public:
    OnnxPooling(OnnxGraph& graph, OnnxEncoding encoding) : m_graph(graph), m_encoding(std::move(encoding)) {}

    OnnxValue pool(PoolingMode mode) {
        auto& graph = m_graph;
        const auto& [hidden, mask, places] = m_encoding;
        switch (mode) {
        case PoolingMode::First: return weightedSum(whereCountIs(graph.number(1)));
        case PoolingMode::Last: return weightedSum(whereCountIs(totalOf(mask)));
        case PoolingMode::Mean: return graph.node("Div", {weightedSum(mask), totalOf(mask)});
        case PoolingMode::MeanSqrtLength:
            return graph.node("Div", {weightedSum(mask), graph.node("Sqrt", {totalOf(mask)})});
        case PoolingMode::Max:
            return graph.node("ReduceMax", {graph.node("Add", {hidden, maskedScores()})},
                              {{"axes", Shape{1}}, {"keepdims", 0}});
        case PoolingMode::WeightedMean: break;
        }
        const auto fromOne = graph.node("Add", {graph.cast(places, OnnxType::Float), graph.number(1)});
        const auto weights = graph.node("Mul", {fromOne, mask});
        return graph.node("Div", {weightedSum(weights), totalOf(weights)});
    }

    // As HeadSpec::weighsByRelativeBias says. `biases` is [batch, length, heads].
    OnnxValue meanWeightedBy(const OnnxValue& biases, const EncoderSpec& spec) {
        auto& graph = m_graph;
        const auto shares = graph.node("Softmax", {graph.node("Add", {biases, maskedScores()})}, {{"axis", 1}});
        const auto byHead =
            graph.node("Reshape", {m_encoding.hidden, graph.integers({0, 0, spec.heads, spec.headWidth()})});
        const auto sums =
            graph.node("ReduceSum", {graph.node("Mul", {byHead, graph.withAxes(shares, {3})}), graph.integers({1})});
        return graph.node("Flatten", {sums});
    }

private:
    // [batch, 1]. At least 1, for a row that is all padding.
    OnnxValue totalOf(const OnnxValue& weights) {
        return m_graph.node("Max", {m_graph.node("ReduceSum", {weights, m_graph.integers({1})}), m_graph.number(1)});
    }

    OnnxValue weightedSum(const OnnxValue& weights) {
        return m_graph.node("Flatten", {m_graph.node("MatMul", {m_graph.withAxes(weights, {1}), m_encoding.hidden})});
    }

    // Marks the token that is a row's count-th.
    OnnxValue whereCountIs(const OnnxValue& count) {
        const auto counted = m_graph.node("CumSum", {m_encoding.mask, m_graph.integer(1)});
        return m_graph.node("Mul",
                            {m_graph.cast(m_graph.node("Equal", {counted, count}), OnnxType::Float), m_encoding.mask});
    }

    // [batch, length, 1]
    OnnxValue maskedScores() {
        const auto isLeftOut = m_graph.node("Sub", {m_graph.number(1), m_encoding.mask});
        return m_graph.withAxes(m_graph.node("Mul", {isLeftOut, m_graph.number(onnxMaskedScore)}), {2});
    }

    OnnxGraph& m_graph;
    OnnxEncoding m_encoding;
};

// A row's last token is pooled even if the prompt is longer than the row.
OnnxEncoding withoutPromptTokens(OnnxGraph& graph, OnnxEncoding encoding) {
    const auto given = graph.addInput(
        {"prompt_length", OnnxType::Int64, {"batch"}, "How many of a row's first tokens the pooling leaves out"});
    const auto places = graph.node("Mul", {graph.cast(encoding.places, OnnxType::Float), encoding.mask});
    const auto first = graph.node("Min", {graph.withAxes(graph.cast(given, OnnxType::Float), {1}),
                                          graph.node("ReduceMax", {places}, {{"axes", Shape{1}}})});
    const auto isPooled = graph.cast(graph.node("GreaterOrEqual", {places, first}), OnnxType::Float);
    encoding.mask = graph.node("Mul", {encoding.mask, isPooled});
    return encoding;
}

OnnxValue addEmbedderHead(OnnxLayers& layers, const EmbedderSpec& embedder, OnnxPooling pooling) {
    auto& graph = layers.graph();
    std::vector<OnnxValue> pooled;
    pooled.reserve(embedder.pooling.size());
    for (const auto mode : embedder.pooling) pooled.push_back(pooling.pool(mode));
    auto vectors = graph.node("Concat", pooled, {{"axis", 1}});
    for (std::size_t i = 0; i < embedder.dense.size(); ++i) {
        vectors = layers.linear(std::format("embedder.dense.{}", i), vectors);
        if (const auto activation = embedder.dense[i].activation) vectors = layers.activate(vectors, *activation);
    }
    return embedder.normalized ? graph.unitLength(vectors) : vectors;
}

OnnxValue addLanguageHead(OnnxLayers& layers, const EncoderSpec& spec, const OnnxValue& vectors) {
    const auto hidden = layers.norm(
        "writer.norm", layers.activate(layers.linear("writer.dense", vectors), spec.languageHeadActivation()));
    return layers.has("writer.output") ? layers.linear("writer.output", hidden)
                                       : layers.tiedLinear("writer.output", "embeddings.token", hidden);
}

OnnxValue addLabelHead(OnnxLayers& layers, const LearnerSpec& spec, OnnxValue vectors) {
    const auto& head = spec.head;
    if (head.dense) {
        vectors = layers.activate(layers.linear(head.name + ".dense", vectors), spec.encoder.headActivation);
        if (spec.encoder.headNorm) vectors = layers.norm(head.name + ".norm", vectors);
    } else if (head.readout == Readout::MeanOfTokens) {
        vectors = layers.unitNorm(vectors, spec.encoder.width);
    }
    return layers.linear(head.name + ".output", vectors);
}

}

OnnxValue addOnnxHead(OnnxLayers& layers, const LearnerSpec& spec, const TaskExport& task,
                      const OnnxEncoding& encoding) {
    if (task.scoresEachToken()) return addLabelHead(layers, spec, encoding.hidden);
    auto& graph = layers.graph();
    OnnxPooling pooling(graph, task.poolsWithoutPrompt() ? withoutPromptTokens(graph, encoding) : encoding);
    if (spec.embedder) return addEmbedderHead(layers, *spec.embedder, pooling);
    if (spec.infilling) return addLanguageHead(layers, spec.encoder, pooling.pool(PoolingMode::Last));
    if (spec.head.weighsByRelativeBias)
        return addLabelHead(
            layers, spec,
            pooling.meanWeightedBy(onnxRelativeBias(layers, spec.encoder.block, encoding.places), spec.encoder));
    return addLabelHead(
        layers, spec, pooling.pool(spec.head.readout == Readout::EachOutput ? PoolingMode::First : PoolingMode::Mean));
}

}
