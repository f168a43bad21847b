#include "core/tasks/proposal.h"

#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/tasks/choice.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

fs::path sibling(const fs::path& file, const Strings& stems) {
    const auto name = file.filename().string();
    if (!name.starts_with("train")) return {};
    for (const auto& stem : stems)
        if (auto other = stem + name.substr(5); fs::exists(file.parent_path() / other)) return other;
    return {};
}

}

std::string proposeConfig(const fs::path& dataFile) {
    Config config;
    auto& data = config.data;
    data.train = dataFile;
    const auto unset = config;
    TrainingFile file(unset);
    chooseTask(file).task->proposeSettings(file, config);
    config.name = (dataFile.stem() == "train" ? dataFile.parent_path().filename() : dataFile.stem()).string();
    data.train = dataFile.filename();
    data.valid = sibling(dataFile, {"valid", "validation", "val", "dev"});
    data.test = sibling(dataFile, {"test"});

    std::string text;
    for (const auto& field : fields())
        if (const auto value = yamlValue(config, field); value != yamlValue({}, field))
            text = withSetting(text, field.key, value);
    return text;
}

}
