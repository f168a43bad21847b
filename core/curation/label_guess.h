#pragma once

#include <span>
#include <vector>

namespace trainyard {

struct LabelGuess {
    int label = 0;  // a position in LabelSet::names
    float probability = 0;
};

// Turns one row's logits into probabilities: a softmax, or with several labels a row a sigmoid each.
void toProbabilities(std::span<float> logits, bool multiLabel);
// At most `most` labels, the likeliest first.
std::vector<LabelGuess> likeliestLabels(std::span<const float> probabilities, std::size_t most);

// As many as the digit keys can choose from.
inline constexpr std::size_t guessesPerRow = 9;

}
