#pragma once

#include "core/backend/nn/layers.h"

namespace trainyard::backend {

// The encoder with a head.
class Model {
public:
    virtual ~Model() = default;

    // A row of logits for each of the batch's outputs.
    virtual at::Tensor forward(Pass& pass, const Batch& batch) = 0;
    // Adds `share` times the gradient of the batch's mean loss to the parameters'.
    virtual BatchResult learn(Pass& pass, const Batch& batch, const LossSpec& loss, double share) = 0;
};

}
