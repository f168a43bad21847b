#pragma once

#include "core/models/licence.h"
#include "core/predict/loaded_model.h"

namespace trainyard {

// What a model card says of a model's past. A checkpoint records most of it. The rest, and all of it for a checkpoint
// of an earlier version, comes from its run, as far as that can still be read.
struct CardFacts {
    Facts origin;  // see core/train/origin.h
    Licence licence;
    Results scores;  // each with valid_ or test_ before it
    bool wasTrainedHere = false;

    // Empty if it is not known.
    std::string of(const std::string& key) const { return origin.contains(key) ? origin.at(key) : ""; }
};

// Throws Stopped.
CardFacts cardFactsOf(const LoadedModel& model, const Watcher& watcher);

}
