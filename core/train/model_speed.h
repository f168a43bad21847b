#pragma once

#include "core/base/watcher.h"
#include "core/config/config.h"
#include "core/models/catalogue.h"

namespace trainyard {

// Times models on this machine with no download, by stand-ins of their shape. Keep it to one thread.
class ModelSpeeds {
public:
    // The tokens that it trains on in a second, as the auto recipe trains it, with the device, the threads and the
    // precision of `config`. Rows are short, and a quarter of a decoder's tokens are answers. A shape is timed once.
    // Throws InputError for a device that is absent, or Stopped.
    double tokensPerSecond(const CatalogueEntry& model, const Config& config, const Watcher& watcher);

private:
    // In seconds.
    struct StepCost {
        double token = 0;
        double update = 0;
    };

    StepCost costOf(const LearnerSpec& standIn, std::int64_t outputsPerRow, const Watcher& watcher);

    std::map<std::string, StepCost> m_costs;
};

}
