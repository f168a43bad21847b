#pragma once

#include "core/comm/group.h"
#include "core/config/config.h"
#include "core/tensor/specs.h"

namespace trainyard {

// Resolves train.device and train.threads in `config`. Throws InputError for a device that is absent.
// A precision of auto means fp32 until settlePrecision says otherwise.
ComputeSpec settleCompute(Config& config, Strings& warnings, const LocalRank& localRank = {});
// For training: auto becomes bf16 where that is faster for this model.
void settlePrecision(Config& config, const EncoderSpec& encoder, ComputeSpec& compute);

}
