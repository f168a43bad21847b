#pragma once

#include "core/models/model_source.h"

namespace trainyard {

// Adds each pair of lora_A and lora_B, times `scale`, to the weight beside them, and removes the pair.
void mergeAdapters(NamedTensors& tensors, double scale);

// Builds a learner from the model's weights. An existing head is kept if it has the same labels, in any order.
// `notes` says what was kept and what starts at random. Any other tensor that is missing is an InputError.
std::unique_ptr<Learner> loadLearner(const ModelSource& model, const LearnerSpec& spec, const Strings& labels,
                                     Strings& notes, const std::vector<float>& newHeadBias = {});

// Sets the learner's trainable tensors from a file that saveModel or saveAdapter wrote.
void restoreTrainable(Learner& learner, const Family& family, const std::filesystem::path& file);

}
