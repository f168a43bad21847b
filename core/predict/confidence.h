#pragma once

#include "core/base/error.h"
#include "core/tasks/task_predictor.h"

// Marking the answers below a least confidence, for files and for the server.
namespace trainyard {

inline void checkHasConfidence(const Predictions& answers) {
    if (!answers.hasConfidence())
        throw InputError({.cause = "This model's answers have no confidence, so none can be marked as unsure",
                          .remedy = "Leave the least confidence out"});
}

// A confidence that is not a number is no assurance either.
inline bool isBelowConfidence(const Predictions& answers, std::size_t row, double least) {
    return !(answers.confidence(row) >= least);
}

}
