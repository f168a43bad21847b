#pragma once

#include "core/predict/loaded_model.h"

// Which of the settings that a user assigns to a trained model take effect.
namespace trainyard {

enum class ModelUse { PredictTexts, PredictFile, EvaluateFile, EvaluateHeldOut, Export, ExportOnnx };

// Whether its answers are texts that it writes a token at a time.
bool writesText(const LoadedModel& model);

bool takesEffect(const std::string& key, const LoadedModel& model, ModelUse use);
// The assigned keys that make it answer otherwise than when its checkpoint was scored.
Strings keysThatChangeAnswers(const LoadedModel& model, ModelUse use);
// Throws InputError for a setting that would change the results if it were applied, and cannot be. Returns a warning
// for each other one that has no effect.
Strings checkAssignedSettings(const LoadedModel& model, ModelUse use);

}
