#pragma once

#include "core/tasks/task_predictor.h"

namespace trainyard {

// Throws InputError unless the model gives one number for a text.
std::unique_ptr<TaskPredictor> makeRegressionPredictor(const PredictorSetup& setup);

}
