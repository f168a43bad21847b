#pragma once

#include "core/base/json.h"
#include "core/metrics/results.h"

namespace trainyard {

// A run's progress. With the weights, the optimizer and the callbacks' states, it determines the rest of the run.
struct TrainerState {
    std::int64_t epoch = 0;  // from 0
    std::int64_t batch = 0;  // how many of this epoch are done
    std::int64_t step = 0;   // updates done
    std::int64_t evaluations = 0;
    std::int64_t extensions = 0;
    bool evaluationDue = false;
    bool finishedEarly = false;
    double seconds = 0;
    double threshold = 0.5;
    double windowLoss = 0;
    double epochLoss = 0;  // the sum of each batch's loss times its mass (its weight in the mean)
    double epochMass = 0;
    Results results;  // of the latest evaluation
    std::int64_t resultsStep = -1;
    Results latest;  // the last value of every metric
    std::vector<float>
        epochLogits;  // the task's outcomes so far this epoch: too large for the JSON, and saved beside it
};

Json toJson(const TrainerState& state);
TrainerState trainerStateFrom(const Json& json);

}
