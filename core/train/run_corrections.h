#pragma once

#include "core/data/corrections.h"
#include "core/store/run_info.h"

// A run's own copy of the corrections that it trained with. RunInfo::data has its SHA-256 under "corrections", if
// there were any.
namespace trainyard {

// The text of the copy, for DataConfig::storedCorrections. Empty if the run used none. Throws InputError if it has gone
// or changed.
std::string storedCorrectionsOf(const std::filesystem::path& run, const RunInfo& info);
// The same, parsed.
Corrections correctionsOfRun(const std::filesystem::path& run);

}
