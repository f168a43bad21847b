#pragma once

#include "core/backend/specs.h"
#include "core/config/config.h"
#include "core/data/examples.h"

namespace trainyard {

// What the backend needs to know of the loss, the optimizer and what is trained. Throws InputError.
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder, const LabelSet& labels,
                             const Examples& trainingRows);

}
