#pragma once

#include "core/base/watcher.h"
#include "core/config/config.h"

// Turns what data.train names into files. Errors are InputError, or Stopped.
namespace trainyard {

// owner/name, if `path` is nothing on disk and, seen from `base`, has the form of a data set's name on the hub.
std::optional<std::string> hubDatasetName(const std::filesystem::path& path, const std::filesystem::path& base);

// Where the configuration's corrections are, or would be. `training` is data.train after locateSplits. Those of a hub
// data set lie beside the configuration, since the cache may be cleared. Empty if data.corrections is none.
std::filesystem::path correctionsFileOf(const Config& config, const std::filesystem::path& training);

// chosenSettings, for a process that does not know the configuration's folder: a hub data set keeps its name.
std::map<std::string, std::string> portableSettings(const Config& config);

// If data.train is a folder of splits or a hub data set, sets it to the training split, and data.valid and data.test
// to theirs unless they are set. Returns what the user should be told.
Strings locateSplits(Config& config, const Watcher& watcher);
// For a stored run: fetches those of its splits again that came from the hub and are gone from the cache.
void restoreHubSplits(DataConfig& data, const Watcher& watcher);

}
