#pragma once

#include "core/config/config.h"
#include "core/store/run_info.h"

// What a configuration's rows depend on, so that they are read again only when one of these changes.
namespace trainyard {

// The settings that decide how the data is read, and those whose keys start with any of `more`. It touches no file.
Facts dataSettingsOf(const Config& config, Strings more = {});
// The same, with all that decides the task and the validation split.
Facts splitSettingsOf(const Config& config);
// When each data file was last written. The file of corrections is not among them.
Facts dataFileStampsOf(const Config& config);

}
