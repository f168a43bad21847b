#include "core/backend/nn/attention.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace trainyard::backend {

AttentionShape attentionShapeOf(const EncoderSpec& spec) {
    const auto& block = spec.block;
    const auto keyValueHeads = block.keyValueHeads == 0 ? spec.heads : block.keyValueHeads;
    if (keyValueHeads < 1 || spec.heads % keyValueHeads != 0)
        throw std::invalid_argument("The number of key and value heads must divide the number of query heads");
    if (block.positions == PositionKind::Rotary &&
        (spec.headWidth() % 2 != 0 || block.rotaryBase <= 0 || block.localRotaryBase < 0))
        throw std::invalid_argument("Rotary positions need heads of even width, and a base above 0");
    if (block.slidingWindow < 0) throw std::invalid_argument("A sliding window must be positive, or 0 for none");
    if (!block.globalLayers.empty() && std::ssize(block.globalLayers) != spec.layers)
        throw std::invalid_argument("The list of global layers must have an entry for each layer");
    return {.heads = spec.heads, .keyValueHeads = keyValueHeads, .slidingWindow = block.slidingWindow};
}

namespace {

AttentionShape shapeOfLayer(const EncoderSpec& spec, std::int64_t block) {
    auto shape = attentionShapeOf(spec);
    if (!spec.block.globalLayers.empty() && spec.block.globalLayers[block]) shape.slidingWindow = 0;
    return shape;
}

std::vector<StackedPart> projectionParts(const EncoderSpec& spec, std::int64_t keyWidth, bool separateQuery) {
    if (spec.block.jointQueryKeyValue) return {{"query_key_value", spec.width + 2 * keyWidth}};
    if (separateQuery) return {{"key", keyWidth}, {"value", keyWidth}};
    return {{"query", spec.width}, {"key", keyWidth}, {"value", keyWidth}};
}

}

Attention::Attention(const Builder& builder, const EncoderSpec& spec, std::int64_t block, bool outputsOnly,
                     RelativeBias bias)
    : m_spec(spec), m_shape(shapeOfLayer(spec, block)), m_keyWidth(spec.width / spec.heads * m_shape.keyValueHeads),
      m_block(block), m_outputsOnly(outputsOnly), m_bias(std::move(bias)),
      m_separateQuery(outputsOnly && !spec.block.jointQueryKeyValue
                          ? std::optional(Linear(builder.forRows(RowKind::Outputs), "query", spec.width, spec.width))
                          : std::nullopt),
      m_projection(builder.forRows(RowKind::Tokens), spec.width,
                   projectionParts(spec, m_keyWidth, m_separateQuery.has_value())) {
    if (spec.block.positions == PositionKind::Rotary)
        m_frequencies =
            rotaryFrequencies(spec.width / spec.heads, rotaryBase(), spec.block.rotaryScaling, builder.store.device());
}

Projections Attention::split(const at::Tensor& projected) const {
    return {.query = m_separateQuery ? at::Tensor() : projected.narrow(1, 0, m_spec.width),
            .key = projected.narrow(1, -2 * m_keyWidth, m_keyWidth),
            .value = projected.narrow(1, -m_keyWidth, m_keyWidth)};
}

double Attention::rotaryBase() const {
    const bool isLocal = m_shape.slidingWindow > 0 && m_spec.block.localRotaryBase > 0;
    return isLocal ? m_spec.block.localRotaryBase : m_spec.block.rotaryBase;
}

std::shared_ptr<const Rotation> Attention::rotation(Pass& pass, bool ofOutputs) const {
    if (!m_frequencies.defined()) return nullptr;
    auto& shared = pass.rotations[{rotaryBase(), ofOutputs}];
    if (shared) return shared;
    const auto& positions = pass.tensors->positions;
    shared = std::make_shared<const Rotation>(
        ofOutputs ? positions.index_select(0, pass.tensors->outputRows) : positions, m_frequencies);
    return shared;
}

at::Tensor Attention::forward(Pass& pass, const at::Tensor& queryRows, const at::Tensor& input) {
    const auto query = m_separateQuery ? m_separateQuery->forward(pass, queryRows) : at::Tensor();
    const auto projected = m_projection.forward(pass, input);
    auto projections = split(projected);
    if (m_separateQuery)
        projections.query = query;
    else if (m_outputsOnly)
        projections.query = projections.query.index_select(0, pass.tensors->outputRows);
    auto ofQueries = rotation(pass, m_outputsOnly);
    auto ofKeys = rotation(pass, false);
    if (ofKeys) {
        ofQueries->forward(pass, projections.query);
        ofKeys->forward(pass, projections.key);
    }
    if (auto* cache = pass.cache) {
        if (m_block == 0) {
            const auto positions = tokenPositions(pass.batch);
            cache->positions.resize(cache->filled);
            cache->positions.insert(cache->positions.end(), positions.begin(), positions.end());
        }
        const auto keysAndValues = projected.slice(1, -2 * m_keyWidth);
        if (cache->seen) return attendToCache(pass, projections.query, keysAndValues);
        cache->blocks.push_back(keysAndValues);
    }

    AttentionLayout layout(pass.batch, *pass.tensors, m_shape, m_outputsOnly);
    const auto dropout = pass.nextDropout(m_spec.attentionDropout, layout.probabilitiesBefore());
    const auto attended = pass.kernels.attend(projections, layout, dropout, m_bias.byDistance(pass, false));
    if (pass.keepForBackward)
        m_saved.emplace(
            Saved{std::move(layout), projections, attended, std::move(ofQueries), std::move(ofKeys), dropout});
    return attended.context;
}

// A decoding step's output rows are its last tokens.
at::Tensor Attention::attendToCache(const Pass& pass, const at::Tensor& query, const at::Tensor& keysAndValues) const {
    const auto& cache = pass.cache->blocks[m_block];
    cache.narrow(0, pass.cache->filled, keysAndValues.size(0)).copy_(keysAndValues);
    auto seen = *pass.cache->seen;
    seen.starts = seen.starts.last(query.size(0) + 1);
    const auto bias = m_bias.byDistance(pass, false);
    const auto window = m_shape.slidingWindow;
    if (window == 0 && !bias.value.defined()) return pass.kernels.attendCached(query, cache, seen, m_shape, {});

    const auto& positions = pass.cache->positions;
    const auto ofQueries = std::span(positions).last(seen.size());
    const auto reach = bias.value.defined() ? bias.reach() : 0;
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> biasRows;
    std::vector<std::int64_t> starts(seen.size() + 1);
    for (std::int64_t i = 0; i < seen.size(); ++i) {
        for (const auto row : seen.of(i)) {
            const auto distance = positions[row] - ofQueries[i];
            if (window > 0 && std::abs(distance) >= window) continue;
            rows.push_back(row);
            biasRows.push_back(reach + std::clamp(distance, -reach, reach));
        }
        starts[i + 1] = std::ssize(rows);
    }
    const auto biases = bias.value.defined()
                            ? pass.kernels.lookUp(bias.value, uploaded(biasRows, query.device()), m_shape.heads, {})
                            : at::Tensor();
    return pass.kernels.attendCached(query, cache, {rows, starts}, m_shape, biases);
}

void Attention::backward(const Pass& pass, const at::Tensor& gradient, GradientSum& queryRows, GradientSum& input) {
    const auto saved = std::move(*m_saved);
    m_saved.reset();
    const auto tokens = saved.projections.key.size(0);
    const auto projected = gradient.new_empty({tokens, (m_separateQuery ? 0 : m_spec.width) + 2 * m_keyWidth});
    auto gradients = split(projected);
    if (m_outputsOnly) gradients.query = gradient.new_empty(gradient.sizes());
    const auto bias = m_bias.byDistance(pass, true);
    pass.kernels.attendBackward(gradient, saved.projections, saved.attended, saved.layout, saved.dropout, bias,
                                gradients);
    m_bias.learn(pass, bias);
    if (saved.ofKeys) {
        saved.ofQueries->backward(pass, gradients.query);
        saved.ofKeys->backward(pass, gradients.key);
    }
    if (m_outputsOnly && !m_separateQuery)
        pass.kernels.addRows(split(projected).query.zero_(), pass.tensors->outputRows, gradients.query);
    m_projection.backward(pass, projected, m_outputsOnly ? input : queryRows);
    if (m_separateQuery) m_separateQuery->backward(pass, gradients.query, queryRows);
}

}
