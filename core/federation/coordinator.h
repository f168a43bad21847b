#pragma once

#include "core/federation/role.h"

namespace trainyard::federation {

// A run that loads each round's average into its own model, so that it can score it and save checkpoints.
std::shared_ptr<FederationRole> makeCoordinatorRole(const Watcher& watcher);

}
