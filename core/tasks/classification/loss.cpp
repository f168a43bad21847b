#include "core/tasks/classification/loss.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace trainyard {
namespace {

// As scikit-learn's "balanced"; with several labels a row, negatives over positives.
std::vector<float> balancedWeights(const LabelSet& labels, const Examples& rows) {
    const auto counts = labelCounts(rows, labels.names.size());
    const auto total = static_cast<float>(rows.size());
    const auto present = static_cast<float>(std::ssize(counts) - std::ranges::count(counts, 0));
    std::vector<float> weights;
    for (const auto each : counts) {
        const auto count = static_cast<float>(each);
        if (count == 0 || count == total)
            weights.push_back(1);
        else
            weights.push_back(labels.multiLabel ? (total - count) / count : total / (present * count));
    }
    return weights;
}

std::vector<float> classWeightsFor(const Config& config, const LabelSet& labels, const Examples& rows) {
    const auto& wanted = config.train.classWeights;
    const auto fail = [&](const std::string& fault, const std::string& remedy) {
        return config.errorAt("train.class_weights", "train.class_weights " + fault, remedy);
    };
    if (labels.names.empty()) return {};
    if (wanted.balanced) return balancedWeights(labels, rows);
    std::vector<float> weights(wanted.inOrder.begin(), wanted.inOrder.end());
    if (!wanted.byLabel.empty()) weights.assign(labels.names.size(), 1);
    for (const auto& [name, weight] : wanted.byLabel) {
        const auto found = std::ranges::find(labels.names, name);
        if (found == labels.names.end())
            throw fail(std::format("names {}, which is not a label", inQuotes(name)),
                       std::format("Did you mean {}?", inQuotes(nearest(name, labels.names))));
        weights[found - labels.names.begin()] = static_cast<float>(weight);
    }
    if (!weights.empty() && weights.size() != labels.names.size())
        throw fail(
            std::format("has {} for {}", countOf(weights.size(), "weight"), countOf(labels.names.size(), "label")),
            "Give one for each, in this order: " + listOf(labels.names));
    if (std::ranges::any_of(weights, [](float weight) { return weight <= 0; }))
        throw fail("has a weight that is not above 0", "Use positive numbers");
    return weights;
}

}

LossSpec classificationLoss(const Config& config, const LabelSet& labels, const Examples& trainingRows) {
    return {.multiLabel = labels.multiLabel,
            .labelSmoothing = config.train.labelSmoothing,
            .classWeights = classWeightsFor(config, labels, trainingRows),
            .contrastiveWeight = config.train.contrastive};
}

std::vector<float> priorLogits(const LossSpec& loss, const LabelSet& labels, const Examples& trainingRows) {
    std::vector<float> logits;
    for (const auto count : labelCounts(trainingRows, labels.names.size())) {
        const double share = (static_cast<double>(count) + 0.5) / (static_cast<double>(trainingRows.size()) + 1);
        const double smoothed = share * (1 - loss.labelSmoothing) + loss.labelSmoothing / 2;
        const double weight = loss.classWeights.empty() ? 1 : loss.classWeights[logits.size()];
        logits.push_back(static_cast<float>(std::log(weight * smoothed / (1 - smoothed))));
    }
    return logits;
}

}
