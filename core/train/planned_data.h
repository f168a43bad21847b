#pragma once

#include "core/base/watcher.h"
#include "core/data/corrected_rows.h"

// A configuration's rows, split as a run would split them. These throw InputError, or Stopped.
namespace trainyard {

// With no correction applied. The file of corrections is not read, so it may be missing or damaged.
std::shared_ptr<const FileRows> readFileRows(const Config& config, const Watcher& watcher = {});
// With the corrections in that file, if there is one. Its dataset() has the rows of readPlannedData.
CorrectedRows readCorrectedRows(const Config& config, const Watcher& watcher = {});

}
