#pragma once

#include "core/backend/nn/linear.h"
#include "core/backend/nn/relative_bias.h"
#include "core/backend/nn/rotary.h"

#include <optional>

namespace trainyard::backend {

// Throws std::invalid_argument if the heads, the rotary positions or the window are impossible.
AttentionShape attentionShapeOf(const EncoderSpec& spec);

// Self-attention from the query, key and value projections up to the heads' concatenated results.
// What it keeps for the backward pass grows linearly with the tokens.
class Attention {
public:
    // `block` counts from 0. With `outputsOnly`, only the batch's output rows have queries.
    Attention(const Builder& builder, const EncoderSpec& spec, std::int64_t block, bool outputsOnly,
              RelativeBias bias = {});

    // `queryRows` are the rows of `input` that have queries. The backward pass reads the result, so it must not be
    // overwritten.
    at::Tensor forward(Pass& pass, const at::Tensor& queryRows, const at::Tensor& input);
    // If every row has a query, the two inputs are one tensor, and all of its gradient goes to `queryRows`.
    // Otherwise a joint projection adds nothing to `queryRows`, since it did not read them.
    void backward(const Pass& pass, const at::Tensor& gradient, GradientSum& queryRows, GradientSum& input);

private:
    struct Saved {
        AttentionLayout layout;
        Projections projections;
        Attended attended;
        std::shared_ptr<const Rotation> ofQueries;
        std::shared_ptr<const Rotation> ofKeys;
        Dropout dropout;
    };

    Projections split(const at::Tensor& projected) const;
    double rotaryBase() const;
    std::shared_ptr<const Rotation> rotation(Pass& pass, bool ofOutputs) const;
    at::Tensor attendToCache(const Pass& pass, const at::Tensor& query, const at::Tensor& keysAndValues) const;

    EncoderSpec m_spec;
    AttentionShape m_shape;
    std::int64_t m_keyWidth;
    std::int64_t m_block;
    bool m_outputsOnly;
    RelativeBias m_bias;
    // With outputsOnly, since it then has other rows than the keys. A joint projection cannot be taken apart, because
    // it has one adapter, so its queries are made for all rows and then picked.
    std::optional<Linear> m_separateQuery;
    Linear m_projection;
    at::Tensor m_frequencies;  // with rotary positions
    std::optional<Saved> m_saved;
};

}
