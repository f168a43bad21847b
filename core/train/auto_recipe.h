#pragma once

#include "core/tasks/task_definition.h"

// Chooses the settings that the user has left unset. docs/recipe.md has the rules, and what they rest on.
namespace trainyard {

// Whether the rate follows a score, which then has to be measured after every epoch.
bool waitsForPlateau(const ScheduleConfig& schedule);

// The share of rows to hold out, given the data as it was read with config.data.validFraction. It is 0 if the rows
// will be cross-validated.
double validationShareFor(const Config& config, const Dataset& dataset);

// `config` has its task resolved, and its data settings as the user gave them. The dataset has been read with
// validationShareFor.
RecipeChoices applyAutoRecipe(Config& config, const Dataset& dataset, const ModelSource& model);

}
