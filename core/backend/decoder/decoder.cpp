#include "core/backend/decoder/decoder.h"

#include "core/backend/nn/attention.h"

#include <algorithm>
#include <stdexcept>

namespace trainyard::backend {
namespace {

EncoderSpec checkedDecoder(const EncoderSpec& spec) {
    const auto& block = spec.block;
    if (block.normPlace != NormPlace::Pre || block.slidingWindow != 0 || spec.layers < 1)
        throw std::invalid_argument("A decoder needs pre-norm blocks, and cannot have a sliding window");
    return spec;
}

Builder decoderBlockBuilder(ParameterStore& store, const LearnerSpec& spec, std::int64_t index) {
    const bool frozen = spec.training && index < spec.training->frozenLayers;
    return {.store = store,
            .prefix = "layer." + std::to_string(index) + ".",
            .trainable = spec.training && !frozen && !spec.lora(),
            .lora = frozen ? nullptr : spec.lora(),
            .linearBias = spec.encoder.block.bias,
            .frozenMatrices = spec.quantization,
            .adaptersLearn = spec.training.has_value()};
}

}

Decoder::Decoder(ParameterStore& store, const LearnerSpec& spec)
    : m_spec(checkedDecoder(spec.encoder)), m_shape(attentionShapeOf(m_spec)), m_embeddings(store, spec) {
    if (const auto& block = m_spec.block; block.positions == PositionKind::Rotary)
        m_frequencies = rotaryFrequencies(m_spec.headWidth(), block.rotaryBase, block.rotaryScaling, store.device());
    const auto training = spec.training.value_or(TrainingSpec{});
    for (std::int64_t i = 0; i < m_spec.layers; ++i)
        m_layers.push_back(
            {store.all().size(), {decoderBlockBuilder(store, spec, i), m_spec, i, training.recomputeActivations}});
    const Builder builder{.store = store, .trainable = decoderBlockBuilder(store, spec, m_spec.layers - 1).trainable};
    m_finalNorm = makeNormWeights(builder, "final_norm", m_spec, m_spec.width);
    if (!m_embeddings.learns()) m_firstLearning = std::min(training.frozenLayers, m_spec.layers);
}

void Decoder::checkTokens(std::span<const std::int64_t> tokens, std::int64_t sequenceLength) const {
    if (std::ranges::any_of(tokens, [&](std::int64_t id) { return id < 0 || id >= m_spec.vocabulary; }))
        throw std::invalid_argument("A token lies outside the model's vocabulary");
    if (m_spec.block.positions == PositionKind::Learned && sequenceLength > m_spec.positions)
        throw std::invalid_argument("A sequence has more tokens than the model has positions");
}

TokenPlaces Decoder::placesOf(const Pass& pass) const {
    const auto& batch = pass.batch;
    checkTokens(batch.tokens, std::ranges::max(batch.positions) + 1);
    checkTokens(batch.answers, 0);
    TokenPlaces places{.layout = {.shape = m_shape, .mostKeys = batch.shard.longestRow, .tensors = pass.tensors.get()},
                       .outputRows = pass.tensors->outputRows};
    if (m_frequencies.defined()) places.rotation.emplace(pass.tensors->positions, m_frequencies);
    return places;
}

at::Tensor Decoder::forward(Pass& pass, const TokenPlaces& places) {
    const bool training = pass.keepForBackward;
    auto hidden = m_embeddings.forward(pass);
    for (std::size_t i = 0; i < m_layers.size(); ++i) {
        pass.keepForBackward = training && i >= m_firstLearning;
        hidden = m_layers[i].block.forward(pass, places, hidden);
    }
    pass.keepForBackward = training;
    if (training) m_beforeFinalNorm = hidden;
    return normalized(pass, hidden, m_finalNorm);
}

void Decoder::backward(const Pass& pass, const TokenPlaces& places, at::Tensor gradient) {
    pass.kernels.normalizeBackward(gradient, gradient, std::exchange(m_beforeFinalNorm, {}), m_finalNorm, false);
    for (auto i = m_layers.size(); i-- > m_firstLearning;) {
        gradient =
            m_layers[i].block.backward(pass, places, std::move(gradient), i > m_firstLearning || m_embeddings.learns());
        if (pass.onGradientsComplete) pass.onGradientsComplete(m_layers[i].firstParameter);
    }
    if (m_embeddings.learns()) m_embeddings.backward(pass, gradient);
}

}
