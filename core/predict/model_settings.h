#pragma once

#include "core/predict/loaded_model.h"

// Which of the settings that a user assigns to a trained model take effect.
namespace trainyard {

enum class ModelUse { PredictTexts, PredictFile, EvaluateFile, EvaluateHeldOut, Export, ExportOnnx };

bool takesEffect(const std::string& key, const LoadedModel& model, ModelUse use);
// Throws InputError for a setting that would change the results if it were applied, and cannot be. Returns a warning
// for each other one that has no effect.
Strings checkAssignedSettings(const LoadedModel& model, ModelUse use);

}
