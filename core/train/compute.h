#pragma once

#include "core/backend/specs.h"
#include "core/config/config.h"

namespace trainyard {

// Settles train.device, train.precision and train.threads in `config`. Throws InputError for a device that is absent.
ComputeSpec settleCompute(Config& config, Strings& warnings);

}
