#pragma once

#include "core/backend/learner.h"
#include "core/base/json.h"

namespace trainyard {

class Trainer;

// What a checkpoint holds, copied so that training can go on while it is written.
struct Snapshot {
    std::int64_t batches = -1;  // trained when it was taken
    NamedTensors trained;
    NamedTensors frozen;  // these never change, so they are shared and not copied

    // For a resumable checkpoint only.
    Json state;
    NamedTensors optimizer;
    NamedTensors pending;  // the epoch's logits, and gradients that wait for their update
};

inline constexpr const char* epochLogitsName = "epoch_logits";

// Shares the tensors of `earlier` if no batch has been trained since.
Snapshot takeSnapshot(Trainer& trainer, bool resumable, const Snapshot& earlier);

}
