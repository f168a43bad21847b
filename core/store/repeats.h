#pragma once

#include "core/store/workspace.h"

// Runs that repeat one experiment with other seeds or folds, and the mean and spread of their scores.
namespace trainyard {

// The monitor and the valid_ scores of the best checkpoint, or else the last ones, and then the test_ scores.
Results heldOutScoresOf(const RunSummary& run);

// Whether they differ only in seed or data.fold, and in what the auto recipe made of that.
bool areRepeats(const RunInfo& first, const RunInfo& second);

struct Repeats {
    std::string name;  // the first run's, without its seed and fold
    std::string noun;  // seed, fold, or run if they differ in both or neither
    Runs runs;
    // Of heldOutScoresOf. A score that some run lacks is NaN.
    Results mean;
    Results deviation;  // the sample's standard deviation, which is NaN for one run
};

// `runs` must not be empty.
Repeats repeatsOf(Runs runs);
// Adds its first run's folder to the name of each that has a namesake.
void nameApart(std::vector<Repeats>& all);
// Each set of two or more finished runs that repeat each other, the best mean of the monitor first. Of runs with the
// same seed and fold only the first counts, since they would make the spread look smaller than it is.
std::vector<Repeats> repeatsAmong(const Runs& runs);

}
