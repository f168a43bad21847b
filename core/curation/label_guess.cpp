#include "core/curation/label_guess.h"

#include <algorithm>
#include <cmath>

namespace trainyard {

void toProbabilities(std::span<float> logits, bool multiLabel) {
    if (multiLabel) {
        for (float& value : logits) value = 1 / (1 + std::exp(-value));
        return;
    }
    const float largest = std::ranges::max(logits);
    float total = 0;
    for (float& value : logits) {
        value = std::exp(value - largest);
        total += value;
    }
    for (float& value : logits) value /= total;
}

std::vector<LabelGuess> likeliestLabels(std::span<const float> probabilities, std::size_t most) {
    std::vector<LabelGuess> all;
    all.reserve(probabilities.size());
    for (int label = 0; label < std::ssize(probabilities); ++label)
        all.push_back({.label = label, .probability = probabilities[label]});
    std::vector<LabelGuess> likeliest(std::min(most, all.size()));
    const auto rankOf = [](const LabelGuess& guess) { return std::pair(-guess.probability, guess.label); };
    std::ranges::partial_sort_copy(all, likeliest, {}, rankOf, rankOf);
    return likeliest;
}

}
