#pragma once

#include "core/backend/learner.h"

namespace trainyard::tests {

struct Reference {
    BatchResult result;
    NamedTensors gradients;
};

// The textbook model: a sequence at a time, in double precision, with ATen's own layers, losses and autograd.
Reference referencePass(const LearnerSpec& spec, const TrainingSpec& training, const NamedTensors& weights,
                        const Batch& batch);

}
