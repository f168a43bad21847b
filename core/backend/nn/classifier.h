#pragma once

#include "core/backend/nn/encoder.h"
#include "core/backend/nn/model.h"

namespace trainyard::backend {

// The encoder, then a dense layer and the logits.
class Classifier final : public Model {
public:
    Classifier(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch) override;
    BatchResult learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) override;

private:
    at::Tensor meanOfOutputs(const Batch& batch, const at::Tensor& outputs);

    EncoderSpec m_spec;
    Encoder m_encoder;
    Readout m_readout;
    std::optional<Linear> m_dense;
    Linear m_output;
    Dropout m_inputDropout;
    Dropout m_dropout;
    at::Tensor m_slope;
    at::Tensor m_sequenceOfOutput;
    at::Tensor m_outputCounts;
};

}
