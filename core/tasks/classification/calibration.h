#pragma once

#include "core/tasks/classification/metrics.h"
#include "core/tasks/measurement.h"

namespace trainyard {

// The calibration with the least log loss on these rows. With one label a row it is a temperature, which changes no
// answer. With several, it also shifts each label.
Calibration fitCalibration(const Scores& scores);

}
