#pragma once

#include "core/base/watcher.h"
#include "core/data/dataset.h"

namespace trainyard {

// Chooses the task and has it read the data, and then applies data.corrections. A coordinator's has no training rows.
// Throws InputError. Whatever is passed over gets a warning.
Dataset loadDataset(const Config& config, const Watcher& watcher = {});
Dataset loadUncorrectedDataset(const Config& config, const Watcher& watcher = {});

}
