#pragma once

#include "core/config/config.h"
#include "core/tensor/specs.h"

namespace trainyard {

// What the backend needs to know of the optimizer and of what is trained. The task adds the loss. Throws InputError.
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder);

}
