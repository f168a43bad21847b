#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"
#include "core/tensor/specs.h"

namespace trainyard {

// With the configured class weights and smoothing. Throws InputError.
LossSpec classificationLoss(const Config& config, const LabelSet& labels, const Examples& trainingRows);

// Each label's log-odds, as the loss weighs them. Starting a multi-label head here spares the encoder from
// learning that most labels are absent, which it tends to do by giving every text the same vector.
std::vector<float> priorLogits(const LossSpec& loss, const LabelSet& labels, const Examples& trainingRows);

}
