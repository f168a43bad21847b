#pragma once

#include "core/backend/nn/pass.h"

namespace trainyard::backend {

struct Loss {
    at::Tensor value;
    at::Tensor gradient;  // with respect to the loss's input
};

at::Tensor classWeightsOf(const LossSpec& spec, at::Device device);
// The mean loss, as PyTorch defines it. There is a target for each logit.
Loss meanLoss(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth, const at::Tensor& classWeights);
Loss meanLoss(const LossSpec& spec, const at::Tensor& logits, const at::Tensor& truth);

// The cross-entropy of each row of hidden × weightᵀ + bias against the batch's answers. The logits are made a few rows
// at a time, since a vocabulary is large. If the settings ask for a gradient, it also adds to the weight's and bias's.
// The weight may be a frozen matrix, and the bias undefined.
Loss linearCrossEntropy(const Pass& pass, const at::Tensor& hidden, const Weight& weight, const Weight& bias,
                        const TokenLoss& settings);

}
