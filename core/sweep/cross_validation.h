#pragma once

#include "core/sweep/queue.h"

// Cross-validation as a sweep: a whole run for each fold, which holds that fold out as its validation rows.
namespace trainyard {

inline constexpr std::int64_t usualFoldCount = 5;

// Throws InputError for settings that cannot be cross-validated. It reads no file.
std::vector<Trial> foldTrialsOf(const Config& base, std::int64_t folds);
// What the user should be told of the settings that the folds leave out.
Strings foldNoticesFor(const Config& base);
// Reads the data first, so that an error in it is reported once and nothing is queued. Returns the sweep's name.
std::string addCrossValidation(RunQueue& queue, const Config& base, std::int64_t folds, const Watcher& watcher = {});

}
