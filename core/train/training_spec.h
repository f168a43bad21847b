#pragma once

#include "core/config/config.h"
#include "core/tensor/specs.h"

namespace trainyard {

// The backend's settings for the optimizer and for which weights are trained, without the loss. Throws InputError.
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder);

}
