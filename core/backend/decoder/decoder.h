#pragma once

#include "core/backend/decoder/decoder_block.h"
#include "core/backend/nn/embeddings.h"

namespace trainyard::backend {

// The embeddings, the causal blocks and the final norm: from a pass's tokens to a vector for each output row.
class Decoder {
public:
    Decoder(ParameterStore& store, const LearnerSpec& spec);

    // Throws std::invalid_argument if the model has no row for one of the tokens, or for a position.
    void checkTokens(std::span<const std::int64_t> tokens, std::int64_t sequenceLength) const;
    // For an uploaded batch that has a position for each token. The caller adds the segments or the histories.
    TokenPlaces placesOf(const Pass& pass) const;
    at::Tensor forward(Pass& pass, const TokenPlaces& places);
    void backward(const Pass& pass, const TokenPlaces& places, at::Tensor gradient);

private:
    struct Layer {
        std::size_t firstParameter = 0;
        DecoderBlock block;
    };

    EncoderSpec m_spec;
    AttentionShape m_shape;
    at::Tensor m_frequencies;  // with rotary positions
    Embeddings m_embeddings;
    std::vector<Layer> m_layers;
    std::size_t m_firstLearning = 0;
    NormWeights m_finalNorm;
    at::Tensor m_beforeFinalNorm;
};

}
