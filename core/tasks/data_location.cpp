#include "core/tasks/data_location.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/data/corrections.h"
#include "core/data/folders.h"
#include "core/hub/dataset.h"
#include "core/hub/repository.h"
#include "core/tasks/choice.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// A data set's name may hold dots too, as in reviews-v1.0-clean.
bool hasKnownExtension(const fs::path& name) {
    const auto extension = lowerAscii(name.extension().string());
    return extension == ".yaml" || extension == ".yml" || extension == ".gz" ||
           (!extension.empty() && isTrainingFile(name));
}

fs::path folderNamingData(const Config& config) {
    return (config.given("data.train") ? config.origins.at("data.train").file : config.file).parent_path();
}

std::optional<std::string> hubDatasetNameIn(const Config& config) {
    if (config.data.readsAsFirstRelease()) return std::nullopt;
    return hubDatasetName(config.data.train, folderNamingData(config));
}

std::optional<SplitPaths> splitsNamedBy(const Config& config, const Watcher& watcher) {
    const auto name = hubDatasetNameIn(config);
    if (!name) return splitsIn(config.data.train);
    try {
        const auto [train, valid, test] = fetchHubDataset(*name, config.data.subset, watcher);
        return SplitPaths{.train = train, .valid = valid, .test = test};
    } catch (const InputError& error) {
        const auto& problem = error.problem();
        if (problem.key != "data.train") throw;
        throw config.errorAt(problem.key,
                             std::format("There is no such file as {}. {}", config.data.train.string(), problem.cause),
                             problem.remedy);
    }
}

}

std::optional<std::string> hubDatasetName(const fs::path& path, const fs::path& base) {
    const auto folder = resolvePath(base);
    const auto name = resolvePath(path, base).lexically_relative(folder);
    std::error_code absent;
    // With a folder of the owner's name, it is a mistyped path.
    if (path.empty() || std::distance(name.begin(), name.end()) != 2 || hasKnownExtension(name) ||
        fs::exists(folder / *name.begin(), absent) || !HubRepository::isValidName(name.generic_string()))
        return std::nullopt;
    return name.generic_string();
}

fs::path correctionsFileOf(const Config& config, const fs::path& training) {
    const auto& data = config.data;
    if (!data.corrections.empty()) return data.ignoresCorrections() ? fs::path() : data.corrections;
    if (const auto name = hubDatasetNameIn(config)) {
        const auto stem = replaced(*name, "/", "--") + (data.subset.empty() ? "" : "--" + safeFileName(data.subset));
        return correctionsFileBeside(resolvePath(folderNamingData(config)) / stem);
    }
    return training.empty() ? fs::path() : correctionsFileBeside(training);
}

std::map<std::string, std::string> portableSettings(const Config& config) {
    auto settings = chosenSettings(config);
    if (const auto name = hubDatasetNameIn(config)) {
        settings["data.train"] = yamlText(*name);
        if (const auto file = correctionsFileOf(config, {}); fs::exists(file))
            settings["data.corrections"] = yamlText(file.string());
    }
    return settings;
}

Strings locateSplits(Config& config, const Watcher& watcher) {
    auto& data = config.data;
    const auto named = data.train;
    const auto splits = data.readsAsFirstRelease() ? std::nullopt : splitsNamedBy(config, watcher);
    if (!splits) return {};
    data.train = splits->train;
    Strings used{"training"};
    const bool asksForOwnShare = config.given("data.valid_fraction") && data.validFraction > 0 &&
                                 data.validFraction != DataConfig().validFraction;
    if (data.valid.empty() && !splits->valid.empty() && config.train.folds == 0 && data.fold == 0 && !asksForOwnShare) {
        data.valid = splits->valid;
        used.emplace_back("validation");
    }
    if (data.test.empty() && !splits->test.empty()) {
        data.test = splits->test;
        used.emplace_back("test");
    }
    Strings notices;
    if (used.size() > 1)
        notices.push_back(
            std::format("{} has splits, and its own are used for {}", named.filename().string(), join(used, " and ")));
    if (!splits->trainedOnByMistake.empty())
        notices.push_back(std::format("{} is trained on with the rest of its folder. If it is held out, name the "
                                      "training file in data.train",
                                      splits->trainedOnByMistake));
    if (!splits->pooled.empty())
        notices.push_back(std::format(
            "{}: training also takes {}. To hold a file out, name the files in data.train, data.valid and data.test",
            named.filename().string(), listOf(splits->pooled)));
    if (!splits->unused.empty())
        notices.push_back(
            std::format("{}: passed over what is in no split: {}", named.filename().string(), listOf(splits->unused)));
    return notices;
}

void restoreHubSplits(DataConfig& data, const Watcher& watcher) {
    for (auto* path : {&data.train, &data.valid, &data.test}) *path = restoredHubSplit(*path, data.subset, watcher);
}

}
