#pragma once

#include "core/store/checkpoints.h"

namespace trainyard {

// What listCheckpoints gives and, outside a run, the folders that only have a checkpoint's name, as CoLLiE leaves
// them: epoch_2, epoch_0-batch_4, epoch_1-batch_4-acc_0.8, last, best. Those are read-only.
Checkpoints browseCheckpoints(const std::filesystem::path& runOrFolder, Strings* problems = nullptr);

}
