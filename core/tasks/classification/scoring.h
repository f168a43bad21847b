#pragma once

#include "core/backend/learner.h"
#include "core/data/batches.h"
#include "core/tasks/classification/metrics.h"

namespace trainyard {

// Pairs logits with the true labels of the rows that they are for.
Scores scoresOf(std::vector<float> logits, const EncodedRows& rows, std::span<const std::int64_t> which,
                const LabelSet& labels);
// Runs all rows through the model, with dropout off, shared out among the ranks. Throws Stopped.
Scores predictRows(Learner& learner, const EncodedRows& rows, const LabelSet& labels, const Watcher& watcher,
                   const std::string& task, Peers& peers);

}
