#pragma once

#include "core/federation/role.h"

namespace trainyard::federation {

// An ordinary run that replaces its weights with the federation's average every federation.steps_per_round updates.
std::shared_ptr<FederationRole> makeSiteRole(const RoleContext& context);

}
