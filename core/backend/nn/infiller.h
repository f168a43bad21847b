#pragma once

#include "core/backend/nn/encoder.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// The encoder, then a masked-language head on its queries.
class Infiller final : public Model {
public:
    Infiller(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch) override;
    BatchResult learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) override;
    // One for each query, with no smoothing.
    at::Tensor answerLosses(Pass& pass, const Batch& batch);

    Encoder& encoder() { return m_encoder; }
    // From the encoder's vectors.
    at::Tensor logitsOf(Pass& pass, const at::Tensor& encoded);

private:
    at::Tensor transform(Pass& pass, const at::Tensor& encoded);
    // If `gradient` is defined, the losses' gradient is added to it and to the output layer's.
    at::Tensor lossesOf(const Pass& pass, const at::Tensor& hidden, const Batch& batch, const TokenLoss& loss,
                        const at::Tensor& gradient) const;

    Activation m_activation;
    bool m_tied;
    Encoder m_encoder;
    Linear m_dense;
    AddNorm m_norm;
    Weight m_output;
    Weight m_bias;
    at::Tensor m_slope;
};

}
