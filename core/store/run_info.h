#pragma once

#include "core/config/recipe.h"
#include "core/store/events.h"
#include "core/store/verdict.h"

#include <map>

namespace trainyard {

using Facts = std::map<std::string, std::string>;

// What run.json holds.
struct RunInfo {
    std::string id;
    std::string name;
    std::string created;
    RunStatus status = RunStatus::Running;
    std::string error;
    std::int64_t steps = 0;
    std::int64_t totalSteps = 0;
    std::int64_t extensions = 0;  // how often --more-epochs was used
    Results metrics;
    std::string monitor;                     // the metric that checkpoint.monitor matched
    std::filesystem::path checkpointFolder;  // relative to the run, unless it is outside
    Facts versions;
    Facts hardware;
    Facts data;                      // SHA-256 of each file, of the labels and of any corrections
    Facts model;                     // name, revision and fingerprint
    Facts settings;                  // as in config.yaml
    std::string outdatedConfig;      // SHA-256 of a config.yaml that is older than `settings`
    RecipeChoices choices;           // those of `settings` that the auto recipe made
    std::optional<Verdict> verdict;  // of a finished run
};

// Settings that were stored before there was a data.reading_version get the first.
Facts withReadingVersion(Facts stored);

bool isRunFolder(const std::filesystem::path& folder);
std::filesystem::path runLockFile(const std::filesystem::path& run);
// The run's own copy of the corrections that it trained with. It is there only if there were any.
std::filesystem::path correctionsCopyOf(const std::filesystem::path& run);
// A run that says it is running while nobody holds its lock comes back as interrupted. Throws InputError.
RunInfo readRunInfo(const std::filesystem::path& run);
void writeRunInfo(const std::filesystem::path& run, const RunInfo& info);
// [{key, value, reason}]
Json toJson(const RecipeChoices& choices);

}
