#pragma once

#include "core/base/json.h"

// The probe's answers for benchmark.py: what can only be timed from inside the process.
namespace trainyard::tests {

Json timeGeneration(const Json& request);
Json timeSum(const Json& request);
Json timeProduct(const Json& request);
Json timePrediction(const Json& request);
Json timeCheckpoint(const Json& request);

}
