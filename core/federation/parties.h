#pragma once

#include "core/federation/terms.h"
#include "core/store/run_writer.h"
#include "core/train/party.h"
#include "core/session/session.h"

namespace trainyard {

// Null outside a federation. Throws InputError for settings that cannot work.
std::shared_ptr<Party> makeParty(const Config& config, const RunHooks& hooks);

// model.base: none. Such a coordinator averages any tensors, and its run holds the rounds' files and no checkpoints.
inline bool onlyAverages(const Config& config) { return config.coordinates() && config.model.base == "none"; }
RunSummary averageWithoutModel(const NewRun& request, const RunHooks& hooks);
RunSummary resumeAveraging(RunWriter& run, const Config& config, const RunHooks& hooks);

namespace federation {

std::shared_ptr<Party> makeSite(const RunHooks& hooks);
std::shared_ptr<Party> makeCoordinator(const RunHooks& hooks);

// What this party's settings, data and model ask of the others. It holds no text but the labels' names.
Terms ownTerms(const Config& config, const Dataset& dataset, const std::string& revision, const Watcher& watcher);
// Those that train. With LoRA they are the adapters and the head.
NamedTensors sharedWeights(const Learner& learner);

}
}
