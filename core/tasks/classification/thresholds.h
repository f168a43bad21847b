#pragma once

#include "core/config/config.h"
#include "core/data/examples.h"
#include "core/tasks/classification/metrics.h"

// A threshold for each label of a multi-label model.
namespace trainyard {

// For each label, the threshold with the best F1 on these rows. A few true rows would make that a matter of luck, so
// the fewer a label has, the more it goes by the F1 that its probabilities promise.
std::vector<double> searchThresholds(const Scores& scores);

// `found` with those of metrics.thresholds put over it. If `found` is empty, other labels get `threshold`, and
// with no metrics.thresholds either the result is empty. Throws InputError if the setting does not fit the labels.
std::vector<double> withGivenThresholds(std::vector<double> found, double threshold, const Config& config,
                                        const LabelSet& labels);

Results thresholdsByName(const std::vector<double>& thresholds, const LabelSet& labels);
// Empty for none. A label that is not named gets `threshold`.
std::vector<double> thresholdsInOrder(const Results& byName, double threshold, const LabelSet& labels);

}
