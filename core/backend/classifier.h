#pragma once

#include "core/backend/encoder.h"
#include "core/backend/model.h"

namespace trainyard::backend {

// The encoder, then a dense layer and the logits.
class Classifier final : public Model {
public:
    Classifier(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch) override;
    BatchResult learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) override;

private:
    EncoderSpec m_spec;
    Encoder m_encoder;
    Linear m_dense;
    Linear m_output;
    Dropout m_inputDropout;
    Dropout m_dropout;
    at::Tensor m_slope;
};

}
