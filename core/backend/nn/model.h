#pragma once

#include "core/backend/nn/pass.h"

namespace trainyard::backend {

// The encoder with a head and a loss.
class Model {
public:
    virtual ~Model() = default;

    // See Learner::predict.
    virtual at::Tensor forward(Pass& pass) = 0;
    // Adds `share` times the gradient of the batch's mean loss to the parameters'.
    virtual BatchResult learn(Pass& pass, const LossSpec& loss, double share) = 0;
};

}
