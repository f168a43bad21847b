#include "core/store/run_info.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/data/corrections.h"
#include "core/store/links.h"

namespace trainyard {

namespace fs = std::filesystem;

namespace {

constexpr int runFormat = 1;

RecipeChoices choicesFrom(const Json& list) {
    RecipeChoices choices;
    for (const auto& each : list) choices.push_back({each.at("key"), each.at("value"), each.at("reason")});
    return choices;
}

RunInfo runInfoFrom(const Json& json) {
    const auto text = [&](const char* key) { return valueOr<std::string>(json, key, ""); };
    const auto whole = [&](const char* key) { return wholeOrZero(json, key); };
    const auto facts = [&](const char* key) { return valueOr(json, key, Facts()); };
    return {.id = text("id"),
            .name = text("name"),
            .created = text("created"),
            .status = statusNamed(text("status")),
            .error = text("error"),
            .steps = whole("steps"),
            .totalSteps = whole("total_steps"),
            .extensions = whole("extensions"),
            .metrics = resultsFrom(json.value("metrics", Json::object())),
            .monitor = text("monitor"),
            .checkpointFolder = valueOr<std::string>(json, "checkpoint_folder", "checkpoints"),
            .versions = facts("versions"),
            .hardware = facts("hardware"),
            .data = facts("data"),
            .model = facts("model"),
            .settings = withReadingVersion(facts("settings")),
            .outdatedConfig = text("outdated_config"),
            .choices = choicesFrom(valueOr(json, "choices", Json::array())),
            .verdict = verdictIn(json)};
}

}

Facts withReadingVersion(Facts stored) {
    if (!stored.empty()) stored.try_emplace("data.reading_version", "1");
    return stored;
}

bool isRunFolder(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / "run.json", ignored);
}

fs::path runLockFile(const fs::path& run) { return run / ".lock"; }

std::filesystem::path correctionsCopyOf(const std::filesystem::path& run) { return run / runCorrectionsName; }

RunInfo readRunInfo(const fs::path& run) {
    if (!isRunFolder(run))
        throw InputError(
            {.file = run, .cause = "This is not a run folder", .remedy = "Name a folder that holds run.json"});
    checkRunHasNoLinks(run);
    const auto file = run / "run.json";
    try {
        // The lock is tested before and after reading, so a run that starts or ends meanwhile is not shown as
        // interrupted.
        const bool wasLocked = isLocked(runLockFile(run));
        auto info = runInfoFrom(readVersionedJson(file, runFormat));
        if (info.checkpointFolder.is_relative()) checkStaysInside(run, info.checkpointFolder);
        if (info.status == RunStatus::Running && !wasLocked && !isLocked(runLockFile(run)))
            info.status = RunStatus::Interrupted;
        return info;
    } catch (const Json::exception& error) {
        throw InputError({.file = file, .cause = std::string("This is damaged: ") + error.what()});
    }
}

void writeRunInfo(const fs::path& run, const RunInfo& info) {
    Json json{{"format_version", runFormat},
              {"id", info.id},
              {"name", info.name},
              {"created", info.created},
              {"status", statusName(info.status)},
              {"steps", info.steps},
              {"total_steps", info.totalSteps},
              {"extensions", info.extensions},
              {"metrics", toJson(info.metrics)},
              {"monitor", info.monitor},
              {"checkpoint_folder", info.checkpointFolder.string()},
              {"versions", info.versions},
              {"hardware", info.hardware},
              {"data", info.data},
              {"model", info.model},
              {"settings", info.settings}};
    if (!info.error.empty()) json["error"] = info.error;
    if (!info.outdatedConfig.empty()) json["outdated_config"] = info.outdatedConfig;
    if (!info.choices.empty()) json["choices"] = toJson(info.choices);
    if (info.verdict) json.update(toJson(*info.verdict));
    replaceFile(run / "run.json", jsonText(json));
}

Json toJson(const RecipeChoices& choices) {
    auto list = Json::array();
    for (const auto& [key, value, reason] : choices)
        list.push_back({{"key", key}, {"value", value}, {"reason", reason}});
    return list;
}

}
