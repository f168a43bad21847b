#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"
#include "core/tensor/specs.h"

namespace trainyard {

// What the backend needs to know of the loss, the optimizer and what is trained. Throws InputError.
TrainingSpec trainingSpecFor(const Config& config, const EncoderSpec& encoder, const LabelSet& labels,
                             const Examples& trainingRows);

// Each label's log-odds, as the loss weighs them. Starting a multi-label head here spares the encoder from
// learning that most labels are absent, which it tends to do by giving every text the same vector.
std::vector<float> priorLogits(const LossSpec& loss, const LabelSet& labels, const Examples& trainingRows);

}
