#pragma once

#include "core/store/run_info.h"
#include "core/train/plan.h"

// What makes a resumed run the same run.
namespace trainyard {

// A run.json with a new id: for the settings alone, or for their plan.
RunInfo newRunInfo(const Config& config);
RunInfo describeRun(const Plan& plan, const std::filesystem::path& run);
std::filesystem::path storedCheckpointFolder(const Config& config, const std::filesystem::path& run);

// The run's config.yaml, or what run.json holds if a kill left that missing or behind.
Config storedConfig(const std::filesystem::path& run, const RunInfo& info);

// Each throws InputError, naming what has changed.
void checkSameSettings(const RunInfo& info, const Config& config);
void checkSameFiles(const RunInfo& info, const Config& config);
void checkSameModelAndLabels(const RunInfo& info, const RunInfo& now, const Config& config);

}
