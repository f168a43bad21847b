#pragma once

#include "core/backend/linear_probe.h"
#include "core/curation/label_guess.h"
#include "core/curation/vectors.h"

// Which unlabelled rows are worth labelling, given their vectors and a linear layer that predicts from those.
namespace trainyard {

// Reading more rows than these would keep a user waiting, and would hardly find better ones.
inline constexpr std::int64_t mostPoolRows = 50'000;

// A row that is worth labelling, and the model's guess for it.
struct Suggestion {
    std::int64_t row = 0;
    std::vector<int> suggested;         // ascending; one label, unless a row may have several
    double confidence = 0;              // its probability; with several labels, that of the least sure decision
    std::vector<LabelGuess> likeliest;  // up to guessesPerRow
};

// How probabilities become labels.
struct GuessRule {
    bool multiLabel = false;
    // One for each label, or none for 0.5. With one label a row, only the second of two labels has its used.
    std::vector<double> thresholds;
    bool needsLabel = false;  // a row with several labels gets its likeliest even if that is below the threshold
};

// The layer's guess for each of these vectors.
std::vector<Suggestion> guessesFor(const Vectors& vectors, const LinearLayer& layer, const GuessRule& rule);

// The rows of `pool` that can be offered, ascending: those with a text that neither an earlier one has nor a row of
// `labelled`, and of those at most mostPoolRows. `warnings` says what is left out.
std::vector<std::int64_t> offerableRows(const Examples& pool, const std::vector<const Examples*>& labelled,
                                        std::int64_t seed, Strings& warnings, const Watcher& watcher);

// Up to `count` of the rows that are not `closed`, the most worth labelling first. Each is a row that the layer is
// unsure of, and is like many other such rows that nothing chosen before it and nothing in `seen` is like.
std::vector<Suggestion> chooseRows(const Vectors& pool, const std::vector<bool>& closed, const Vectors& seen,
                                   const LinearLayer& layer, const GuessRule& rule, std::int64_t count,
                                   const Watcher& watcher);

// True for single_label and multi_label.
bool canSuggest(const std::string& task);
// Throws InputError for any other task.
void checkCanSuggest(const std::string& task);

}
