#pragma once

#include "core/config/config.h"

// A build with TRAINYARD_FEDERATION=OFF has no gRPC, and refuses all that would need it.
namespace trainyard::federation {

// Throws InputError in such a build.
void checkAvailable();

// The same, if the configuration is a federated one.
inline void checkAvailable(const Config& config) {
    if (config.federation.enabled) checkAvailable();
}

}
