#pragma once

#include "core/backend/learner.h"

namespace trainyard::tests {

struct Reference {
    BatchResult result;
    NamedTensors gradients;  // of the tensors that the spec says are trained
};

// The textbook model: a sequence at a time, in double precision, with ATen's own layers, losses and autograd.
// It throws unless `weights` has exactly the tensors that the spec calls for.
Reference referencePass(const LearnerSpec& spec, const NamedTensors& weights, const Batch& batch);

}
