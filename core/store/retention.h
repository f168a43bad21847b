#pragma once

#include "core/config/config.h"
#include "core/store/checkpoints.h"

// Which checkpoints to keep. The queues are whatever is on disk, so they stay true through kills, resumes and a
// user's deletions.
namespace trainyard {

// Epoch and batch count from 0.
std::string topKName(std::int64_t epoch, std::int64_t batch, const std::string& monitor, double value);

bool entersTopK(const Checkpoints& listed, const CheckpointInfo& newcomer, std::int64_t topk);
// Those past `topk` and `max`. The best, the newest resumable and any pinned ones are never among them.
Checkpoints surplus(const Checkpoints& listed, const CheckpointConfig& policy);

}
