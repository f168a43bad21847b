#include "core/federation/role.h"

#include "core/federation/availability.h"
#include "core/federation/coordinator.h"
#include "core/federation/site.h"

namespace trainyard {

std::shared_ptr<FederationRole> makeFederationRole(const Config& config, const RoleContext& context) {
    const auto& settings = config.federation;
    if (!settings.enabled) return nullptr;
    federation::checkAvailable(config);
    if (config.train.processes > 1 || context.inMpiJob)
        throw config.errorAt("train.processes", "A party to a federation is one process", "Set train.processes to 1");
    if (!config.coordinates()) return federation::makeSiteRole(context);
    if (settings.shards > 1)
        throw config.errorAt("federation.shards", "Trainyard's own models are not cut into shards",
                             "To average another program's, set model.base to none");
    return federation::makeCoordinatorRole(context.watcher);
}

void checkFederatedResume(const Config& config, bool addsEpochs, bool namesCheckpoint) {
    if (config.federation.enabled && (addsEpochs || (config.coordinates() && namesCheckpoint)))
        throw InputError({.cause = "A federation goes on only from where it is, for the rounds that were agreed",
                          .remedy = "Start a new one, with model.base set to this run"});
}

}
