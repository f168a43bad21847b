#pragma once

#include "core/curation/suggestion.h"
#include "core/predict/loaded_model.h"

// The rows most worth labelling by a trained model's own predictions, where a LabellingSession goes by a probe's.
namespace trainyard {

// The data of the model's run as it is today, with its corrections. It has no rows if the model has no run, or with a
// warning if that data cannot be read.
Dataset labelledDataOf(const LoadedModel& model, Strings& warnings, const Watcher& watcher);

// Up to `count` of the pool's rows, none with the text of a row of `labelled`. The guesses are those of `predict`.
// Throws InputError if the model gives no labels, or Stopped.
std::vector<Suggestion> suggestRows(LoadedModel& model, const Examples& pool, const Dataset& labelled,
                                    std::int64_t count, Strings& warnings, const Watcher& watcher);

}
