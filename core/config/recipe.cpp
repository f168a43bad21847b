#include "core/config/recipe.h"

#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"

#include <algorithm>

namespace trainyard {
namespace {

constexpr std::string_view reasonMark = "  # chosen because ";

bool saysHowToTrain(const std::string& key) {
    const auto group = split(key, ".").front();
    const bool isAboutTheMachine = key == "train.device" || key == "train.threads" || key == "train.precision";
    return !isAboutTheMachine && key != "train.tensorboard" &&
           (group == "train" || group == "optimizer" || group == "schedule" || group == "checkpoint");
}

}

bool isSetByUser(const Config& config, const std::string& key) {
    const auto& field = fieldFor(key);
    return config.given(key) || yamlValue(config, field) != yamlValue({}, field);
}

std::optional<std::string> settingThatImpliesPlain(const Config& config) {
    for (const auto& field : fields()) {
        // Under mpirun, the size of the job takes the place of train.processes.
        const bool isSet = field.key == "train.processes" ? config.given(field.key) : isSetByUser(config, field.key);
        if (isSet && saysHowToTrain(field.key)) return field.key;
    }
    return std::nullopt;
}

bool usesAutoRecipe(const Config& config, const std::string& task) {
    // Each site would choose from its own data, and their models could not be averaged.
    if (config.federation.enabled) return false;
    if (!config.train.recipe.empty()) return config.train.recipe == "auto";
    return !predatesAutoRecipe(task) || !settingThatImpliesPlain(config);
}

std::string toYamlWithReasons(const Config& config, const RecipeChoices& choices) {
    auto yaml = toYaml(config);
    const auto settings = settingsOf(config);
    for (const auto& choice : choices)
        if (!choice.reason.empty() && std::ranges::count(settings, std::pair(choice.key, choice.value)) > 0)
            yaml = withSetting(yaml, choice.key, choice.value + std::string(reasonMark) + choice.reason);
    return yaml;
}

std::string withoutChoices(const std::string& yaml, const RecipeChoices& choices) {
    if (choices.empty()) return yaml;
    auto lines = split(yaml, "\n");
    for (auto& line : lines) line = line.substr(0, line.find(reasonMark));
    auto text = join(lines, "\n");
    for (const auto& choice : choices) text = withSetting(text, choice.key, "null");
    return text;
}

}
