#pragma once

#include "core/backend/nn/pass.h"

namespace trainyard::backend {

// A BatchResult while it is on the device.
struct LearntBatch {
    at::Tensor loss;
    at::Tensor logits;  // may be undefined
};

// An encoder or a decoder, with a head and a loss. It uploads a pass's batch itself, and `learn` reads nothing back.
class Model {
public:
    virtual ~Model() = default;

    // See Learner::predict.
    virtual at::Tensor forward(Pass& pass) = 0;
    // Adds `share` times the gradient of the batch's mean loss to the parameters'.
    virtual LearntBatch learn(Pass& pass, const LossSpec& loss, double share) = 0;
    // See Learner::answerLosses.
    virtual at::Tensor answerLosses(Pass& /*pass*/) {
        throw std::logic_error("This model classifies, and cannot write");
    }
};

}
