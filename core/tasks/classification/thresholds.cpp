#include "core/tasks/classification/thresholds.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace trainyard {
namespace {

// With this many true rows, a label's truth and its probabilities count equally.
constexpr double rowsForEqualTrust = 100;

struct LabelCell {
    double probability = 0;
    double truth = 0;
};

double bestThreshold(std::vector<LabelCell> cells) {
    constexpr double fallback = 0.5;
    if (std::ranges::any_of(cells, [](const LabelCell& cell) { return std::isnan(cell.probability); })) return fallback;
    std::ranges::stable_sort(cells, std::greater(), &LabelCell::probability);
    const auto trueRows = static_cast<double>(std::ranges::count(cells, 1.0, &LabelCell::truth));
    const double trust = trueRows / (trueRows + rowsForEqualTrust);
    double expectedTrue = 0;
    for (auto& cell : cells) expectedTrue += cell.truth = trust * cell.truth + (1 - trust) * cell.probability;

    double threshold = fallback;
    double bestF1 = 0;
    double hits = 0;
    for (std::size_t taken = 1; taken <= cells.size(); ++taken) {
        const double lowest = cells[taken - 1].probability;
        const double next = taken < cells.size() ? cells[taken].probability : 0;
        hits += cells[taken - 1].truth;
        const double f1 = 2 * hits / (static_cast<double>(taken) + expectedTrue);
        if (next == lowest || f1 <= bestF1) continue;
        bestF1 = f1;
        threshold = (lowest + next) / 2;
    }
    // With no true row there is no sign that the label can be found, and a low threshold would only give false alarms.
    return trueRows == 0 ? std::max(threshold, fallback) : threshold;
}

}

std::vector<double> searchThresholds(const Scores& scores) {
    const auto probabilities = probabilitiesOf(scores);
    std::vector<double> thresholds;
    for (std::int64_t label = 0; label < scores.labels; ++label) {
        std::vector<LabelCell> cells;
        for (auto cell = label; cell < std::ssize(probabilities); cell += scores.labels)
            cells.push_back({.probability = probabilities[cell], .truth = static_cast<double>(scores.truth[cell])});
        thresholds.push_back(bestThreshold(std::move(cells)));
    }
    return thresholds;
}

std::vector<double> withGivenThresholds(std::vector<double> found, double threshold, const Config& config,
                                        const LabelSet& labels) {
    const auto& given = config.metrics.thresholds;
    const auto& names = labels.names;
    if (given.inOrder.empty() && given.byLabel.empty()) return found;
    const auto fail = [&](const std::string& fault, const std::string& remedy) {
        return config.errorAt("metrics.thresholds", "metrics.thresholds " + fault, remedy);
    };
    if (!labels.multiLabel) throw fail("is only for multi_label", "With two classes, use metrics.threshold");
    if (given.byLabel.empty()) {
        if (given.inOrder.size() == names.size()) return given.inOrder;
        throw fail(
            std::format("has {} for {}", countOf(given.inOrder.size(), "number"), countOf(names.size(), "label")),
            "Give one for each, in this order: " + listOf(names));
    }
    found.resize(names.size(), threshold);
    for (const auto& [name, value] : given.byLabel) {
        const auto place = std::ranges::find(names, name);
        if (place == names.end())
            throw fail(std::format("names {}, which is not a label", inQuotes(name)),
                       std::format("Did you mean {}?", inQuotes(nearest(name, names))));
        found[place - names.begin()] = value;
    }
    return found;
}

Results thresholdsByName(const std::vector<double>& thresholds, const LabelSet& labels) {
    Results byName;
    for (std::size_t label = 0; label < thresholds.size(); ++label)
        byName.emplace_back(labels.names[label], thresholds[label]);
    return byName;
}

std::vector<double> thresholdsInOrder(const Results& byName, double threshold, const LabelSet& labels) {
    if (byName.empty() || !labels.multiLabel) return {};
    // Users may rename labels in a checkpoint's config.json, so a full list goes by its order.
    const bool isFull = byName.size() == labels.names.size();
    std::vector<double> thresholds;
    for (std::size_t label = 0; label < labels.names.size(); ++label) {
        const double value = isFull ? byName[label].second : valueOf(byName, labels.names[label]).value_or(NAN);
        thresholds.push_back(std::isnan(value) ? threshold : value);
    }
    return thresholds;
}

}
