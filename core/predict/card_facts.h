#pragma once

#include "core/predict/model_settings.h"

namespace trainyard {

// What a model card says of a model's past. A checkpoint records most of it. The rest, and all of it for a checkpoint
// of an earlier version, comes from its run, as far as that can still be read. An export records all of it.
struct CardFacts {
    // As core/train/origin.h lists, with the licence of a base on the hub too. changed_keys has the settings that were
    // changed after the scores were measured.
    Facts origin;
    Results scores;  // each with valid_ or test_ before it

    // Empty if it is not known.
    std::string of(const std::string& key) const { return origin.contains(key) ? origin.at(key) : ""; }
};

// It asks the hub for the base model's licence, if the cache lacks it. Throws Stopped.
CardFacts cardFactsOf(const LoadedModel& model, ModelUse use, const Watcher& watcher = {});

}
