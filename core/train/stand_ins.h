#pragma once

#include "core/backend/learner.h"

// Small models with made-up weights, which are timed in place of a large one that may not have been downloaded.
namespace trainyard {

// The most weights in a stand-in's blocks, and again in its token table.
inline constexpr std::int64_t standInWeights = 16'000'000;

// This many of the model's blocks, all of them trained, and next to no vocabulary.
LearnerSpec withLayers(LearnerSpec spec, std::int64_t layers);
// For a decoder: one block that costs next to nothing, under this many tokens' logits.
LearnerSpec withOnlyOutputLayer(LearnerSpec spec, std::int64_t vocabulary);
std::unique_ptr<Learner> makeStandIn(const LearnerSpec& spec, ElementType storedType);

}
