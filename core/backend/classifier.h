#pragma once

#include "core/backend/encoder.h"

namespace trainyard::backend {

// The encoder, then a dense layer and the logits.
class Classifier {
public:
    Classifier(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch);
    void backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient);

private:
    EncoderSpec m_spec;
    Encoder m_encoder;
    Linear m_dense;
    Linear m_output;
    Dropout m_inputDropout;
    Dropout m_dropout;
    at::Tensor m_slope;
};

struct Loss {
    at::Tensor value;
    at::Tensor gradient;
};

// Cross-entropy, or binary cross-entropy for several labels, with weights and smoothing as PyTorch defines them.
Loss classificationLoss(const LossSpec& spec, const at::Tensor& logits, const std::vector<float>& targets);

}
