#pragma once

#include "core/train/callback.h"

namespace trainyard {

// Supplies a trainer's updates in place of training on batches. Each update counts as one epoch.
class UpdateSource {
public:
    virtual ~UpdateSource() = default;
    // Sets the weights of the trainer's learner, if it has one. Throws Stopped.
    virtual BatchOutcome nextUpdate(Trainer& trainer) = 0;
    // The latest update's validation metrics. Called only if the plan has no validation rows.
    virtual Results validation(Trainer& trainer) = 0;
};

}
