#pragma once

#include "core/store/run_info.h"
#include "core/train/plan.h"

// Records a run's settings, data and model, and checks on resuming that they have not changed.
namespace trainyard {

// The contents of a run.json with a new id, from the settings alone or from a whole plan.
RunInfo newRunInfo(const Config& config);
RunInfo describeRun(const Plan& plan, const std::filesystem::path& run);
std::filesystem::path storedCheckpointFolder(const Config& config, const std::filesystem::path& run);

// The run's config.yaml, or the settings in run.json if a killed process left config.yaml missing or outdated.
Config storedConfig(const std::filesystem::path& run, const RunInfo& info);

// Whether the base model is a run's checkpoint that has trained on rows which this plan holds out of data.train.
bool baseKnowsHeldOutRows(const Plan& plan);

// Each throws InputError, naming what has changed.
void checkSameSettings(const RunInfo& info, const Config& config);
void checkSameFiles(const RunInfo& info, const Config& config);
void checkSameModelAndLabels(const RunInfo& info, const RunInfo& now, const Config& config);

}
