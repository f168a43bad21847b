#pragma once

#include "core/base/watcher.h"
#include "core/store/events.h"
#include "core/train/plan.h"
#include "core/train/update_source.h"

// All that a session needs to know of federation.
namespace trainyard {

// The arguments for makePlan.
struct PlanInputs {
    Config config;
    PlanOptions options;
};

enum class RunStart { New, Resumed };

// What a run does in a federation, as a site or as the coordinator. It follows the training as a callback.
class FederationRole : public Callback {
public:
    // Connects to the others, and returns `inputs` with the labels, vocabulary and steps that all have agreed on.
    // The result may point into this object. Throws InputError, Error or Stopped.
    virtual PlanInputs negotiate(PlanInputs inputs, RunStart start) = 0;
    // Called after negotiate, once the run folder exists.
    virtual void setRunFolder(const std::filesystem::path& /*run*/) {}
    // Null if the run trains on its own batches.
    virtual UpdateSource* updates() { return nullptr; }
};

struct RoleContext {
    Watcher watcher;
    EventSink onEvent;  // for warnings that come before the trainer exists
    bool inMpiJob = false;
};

// Null outside a federation. Throws InputError for settings that cannot work, and in a build without federation.
std::shared_ptr<FederationRole> makeFederationRole(const Config& config, const RoleContext& context);

// Whether this is a coordinator with model.base: none. It averages any tensors, and has no model or checkpoints.
inline bool onlyAverages(const Config& config) { return config.coordinates() && config.model.base == "none"; }
// The role of such a run. A resumed one passes its folder, and a new one an empty path.
std::shared_ptr<FederationRole> makePlainCoordinator(const Watcher& watcher, const std::filesystem::path& resumedRun);

// Throws InputError if a federated run is asked for more epochs, or a coordinator to go back to an earlier checkpoint.
void checkFederatedResume(const Config& config, bool addsEpochs, bool namesCheckpoint);

}
