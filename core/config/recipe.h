#pragma once

#include "core/config/config.h"

// Which recipe a configuration has, and the record of what the auto recipe chose. core/train/auto_recipe.h chooses.
namespace trainyard {

struct RecipeChoice {
    std::string key;
    std::string value;   // as YAML
    std::string reason;  // a clause that can follow "because"; empty for a value that is not worth showing
};

using RecipeChoices = std::vector<RecipeChoice>;

// Whether the user gave the key or, in a Config made in C++, changed it from its default.
bool isSetByUser(const Config& config, const std::string& key);
// The first setting that keeps a configuration of an older task on the plain recipe, if train.recipe is unset.
std::optional<std::string> settingThatImpliesPlain(const Config& config);
// `task` is config.task, with auto resolved.
bool usesAutoRecipe(const Config& config, const std::string& task);

// As toYaml, with each choice's reason as a comment on its line.
std::string toYamlWithReasons(const Config& config, const RecipeChoices& choices);
// A run's config.yaml without the recipe's choices, so that a new run makes its own.
std::string withoutChoices(const std::string& yaml, const RecipeChoices& choices);

}
