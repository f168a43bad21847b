#pragma once

#include "core/backend/nn/mlp.h"
#include "core/backend/nn/rotary.h"

namespace trainyard::backend {

// Where a pass's tokens stand in their sequences.
struct TokenPlaces {
    CausalLayout layout;
    std::vector<History> histories;  // if there are any, they take the place of the layout's segments
    std::optional<Rotation> rotation;
    at::Tensor outputRows;
};

// x = x + attention(norm(x)), then x = x + mlp(norm(x)). It keeps only what takes a matrix product to make: the norms
// and the activation run again in the backward pass. The last block goes on after attention with only the output rows.
class DecoderBlock {
public:
    DecoderBlock(const Builder& builder, const EncoderSpec& spec, std::int64_t index, bool recomputes);

    at::Tensor forward(Pass& pass, const TokenPlaces& places, const at::Tensor& input);
    // Overwrites the output's gradient, and returns the input's if that is needed.
    at::Tensor backward(const Pass& pass, const TokenPlaces& places, at::Tensor gradient, bool inputNeedsGradient);

private:
    struct Activations {
        at::Tensor input;
        std::uint64_t firstDropoutSite = 0;
        at::Tensor beforeHeadNorms;
        at::Tensor projected;  // queries, keys and values, as attention reads them
        Dropout attentionDropout;
        Attended attended;
    };

    Projections split(const at::Tensor& projected) const;
    at::Tensor queriesAndKeys(const at::Tensor& projected) const;
    at::Tensor outputRowsOnly(const TokenPlaces& places, const at::Tensor& rows) const;

    // Returns the sum after attention, and fills in the rest of `activations` from their input.
    at::Tensor mix(Pass& pass, const TokenPlaces& places, Activations& activations);
    void attend(Pass& pass, const TokenPlaces& places, Activations& activations);
    void recompute(const Pass& pass, const TokenPlaces& places, Activations& activations);
    // Returns the gradient of the first projection's output.
    at::Tensor attentionBackward(const Pass& pass, const TokenPlaces& places, const Activations& activations,
                                 const at::Tensor& gradient);

    EncoderSpec m_spec;
    std::int64_t m_index;
    RowKind m_laterRows;  // those that go on after attention
    bool m_recomputes;
    NormWeights m_attentionNorm;
    Projection m_queryKeyValue;
    NormWeights m_queryNorm;
    NormWeights m_keyNorm;
    Projection m_attentionOutput;
    DropoutLayer m_attentionOutputDropout;
    PreNormMlp m_mlp;
    Activations m_kept;
};

}
