#include "core/tasks/proposal.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/folders.h"
#include "core/store/run_info.h"
#include "core/tasks/choice.h"
#include "core/tasks/data_location.h"

#include <format>
#include <regex>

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

void addSiblings(DataConfig& data) {
    const auto beside = [&](const Strings& stems) {
        const auto name = sibling(data.train, stems);
        return name.empty() ? name : data.train.parent_path() / name;
    };
    data.valid = beside({"valid", "validation", "val", "dev"});
    data.test = beside({"test"});
}

// Sets data.train, and the held-out files that lie beside it or with it in a folder of splits.
void takeDataPath(const fs::path& path, Config& config) {
    auto& data = config.data;
    data.train = path;
    config.name = (path.stem() == "train" ? path.parent_path().filename() : path.stem()).string();
    config.train.recipe = "auto";
    const auto splits = splitsIn(path);
    if (!splits || !splits->pooled.empty()) {
        addSiblings(data);
        return;
    }
    if (!splits->trainedOnByMistake.empty())
        throw InputError(
            {.file = path,
             .cause = std::format("This folder holds {}, which would be trained on", splits->trainedOnByMistake),
             .remedy = "Name the training file, or a folder that holds only training files"});
    if (splits->train == path) return;  // its parts are told from the other splits each time that it is read
    data.train = splits->train;
    data.valid = splits->valid;
    data.test = splits->test;
    if (!splits->unused.empty())
        config.notices.push_back("These are in no split, and are not used: " + listOf(splits->unused));
}

// Competitions give test rows without their answers.
bool lacksColumns(const fs::path& other, const Config& config, const TaskDefinition& task) {
    if (fs::is_directory(other)) return false;  // reading it will tell
    auto withOther = config;
    withOther.data.train = other;
    TrainingFile file(config);
    TrainingFile otherFile(withOther);
    try {
        return task.previewTable(otherFile).columns.size() < task.previewTable(file).columns.size();
    } catch (const InputError&) {
        return true;
    }
}

// Says which files are used although the user did not name them, and drops those that cannot be meant.
void settleSiblings(Config& config, const DataConfig& found, const TaskDefinition& task) {
    const bool holdsOutRows = config.given("data.valid_fraction") || config.train.folds > 0;
    for (const auto& [key, member] : {std::pair{"data.valid", &DataConfig::valid}, {"data.test", &DataConfig::test}}) {
        auto& file = config.data.*member;
        if (file.empty() || file != found.*member || config.given(key)) continue;
        const auto& layout = member == &DataConfig::valid ? config.data.validLayout : config.data.testLayout;
        const auto notice = file.filename().string() + " lies beside the training file, ";
        if (member == &DataConfig::valid && holdsOutRows) {
            file.clear();
        } else if (layout.empty() && lacksColumns(file, config, task)) {
            config.notices.push_back(notice + "but lacks some of its columns, and is not used");
            file.clear();
        } else {
            config.notices.push_back(
                std::format("{0}and is used as {1}. To do without it, add --set {1}=null", notice, key));
        }
    }
}

std::string textOfProposal(Config config, const fs::path& dataPath) {
    for (auto* path : {&config.data.train, &config.data.valid, &config.data.test})
        if (!path->empty()) *path = path->lexically_relative(dataPath.parent_path());
    std::string text;
    for (const auto& field : fields())
        if (const auto value = yamlValue(config, field); value != yamlValue({}, field))
            text = withSetting(text, field.key, value);
    return text;
}

}

std::string proposeConfig(const fs::path& dataPath, const ReadingChoices& choices) {
    auto config = withChoices({}, choices);
    auto& data = config.data;
    takeDataPath(dataPath, config);
    const auto unset = config;
    TrainingFile file(unset);
    const auto& task = *chooseTask(file).task;
    task.proposeSettings(file, config);
    if (!data.test.empty() && lacksColumns(data.test, unset, task)) data.test.clear();
    return textOfProposal(config, dataPath);
}

std::string proposeBareConfig(const fs::path& dataPath, const ReadingChoices& choices) {
    auto config = withChoices({}, choices);
    config.data.train = dataPath;
    config.train.recipe = "auto";
    return textOfProposal(config, dataPath);
}

Config configForData(const fs::path& dataPath, const Strings& assignments) {
    Config config;
    auto& data = config.data;
    takeDataPath(resolvePath(dataPath), config);
    const auto found = data;
    for (const auto& assignment : assignments) assign(config, assignment);
    if (hubDatasetName(data.train, {})) return config;
    if (!fs::exists(data.train)) throw InputError({.file = dataPath, .cause = "There is no such file"});

    // A proposal guesses, for the user to check. Here unclear columns stay unset, so that reading refuses the file.
    auto proposed = config;
    TrainingFile file(config);
    const auto& task = *chooseTask(file).task;
    task.proposeSettings(file, proposed);
    settleSiblings(config, found, task);
    const auto& separator = proposed.data.labelSeparator;
    if (data.labelSeparator.empty() && !separator.empty() && config.task != "single_label") {
        data.labelSeparator = separator;
        config.notices.push_back(std::format("Labels that hold {} are taken to be lists of labels. If each is one "
                                             "label, add --set task=single_label",
                                             inQuotes(separator)));
    }
    return config;
}

bool namesData(const fs::path& path) {
    if (fs::is_directory(path)) return !isRunFolder(path);
    if (hubDatasetName(path, {})) return true;
    return isTrainingFile(path) && !looksLikeConfig(path);
}

bool looksLikeConfig(const fs::path& path) {
    try {
        return !loadConfig(path).origins.empty();
    } catch (const InputError&) {
        // A configuration with a fault in it still has its training file under data.
        static const std::regex dataSection(R"((^|[\n{,])\s{0,80}"?data("?\s?:\s{0,80}\{?\s{0,80}"?|\.)train"?\s?:)");
        return fs::is_regular_file(path) && std::regex_search(readFileStart(path, 4000), dataSection);
    }
}

}
