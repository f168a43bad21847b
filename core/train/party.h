#pragma once

#include "core/store/events.h"
#include "core/train/callback.h"
#include "core/train/plan.h"

namespace trainyard {

// Takes the place of training on batches: each update, which is also an epoch, comes from elsewhere.
class UpdateSource {
public:
    virtual ~UpdateSource() = default;
    // Sets the learner's weights. Throws Stopped.
    virtual BatchOutcome nextUpdate(Trainer& trainer) = 0;
    // For a plan with no validation rows of its own.
    virtual Results validation(Trainer& trainer) = 0;
};

// A run's part in a federation.
class Party : public Callback {
public:
    // Comes to terms with the others, and puts them into what the plan will be made from. `run` is empty for a new run.
    virtual void agree(Config& config, PlanOptions& options, const std::filesystem::path& run) = 0;
    virtual void settleIn(const std::filesystem::path& /*run*/) {}
    virtual UpdateSource* updates() { return nullptr; }
};

}
