#include "core/curation/audit_finding.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

// The usual size of an error, as a deviation. Being from the median, it is not raised by the rows that are wrong.
double usualErrorOf(std::vector<double> errors) {
    constexpr double deviationsPerMedian = 1.4826;
    const auto middle = errors.begin() + std::ssize(errors) / 2;
    std::ranges::nth_element(errors, middle);
    return deviationsPerMedian * *middle;
}

// The fewest decimals that most of the values are written with, so that a suggestion looks like them.
int decimalsOfValues(std::span<const double> values) {
    constexpr int mostDecimals = 12;
    for (int decimals = 0; decimals < mostDecimals; ++decimals) {
        const double scale = std::pow(10.0, decimals);
        const auto exact =
            std::ranges::count_if(values, [&](double value) { return std::round(value * scale) / scale == value; });
        if (10 * exact >= 9 * std::ssize(values)) return decimals;
    }
    return mostDecimals;
}

}

AuditFinding judgeLabel(int given, std::span<const float> probabilities) {
    AuditFinding finding{.likeliest = likeliestLabels(probabilities, guessesPerRow)};
    const auto rival = finding.likeliest[finding.likeliest.front().label == given ? 1 : 0];
    finding.score = rival.probability / (static_cast<double>(rival.probability) + probabilities[given]);
    finding.isSuspect = rival.probability > probabilities[given];
    finding.suggested = {finding.isSuspect ? rival.label : given};
    return finding;
}

AuditFinding judgeLabels(const std::vector<int>& given, std::span<const float> probabilities,
                         std::span<const double> rates, bool mayHaveNone) {
    const double meanRate = std::clamp(std::reduce(rates.begin(), rates.end()) / std::ssize(rates), 1e-6, 0.5);
    AuditFinding finding{.likeliest = likeliestLabels(probabilities, guessesPerRow)};
    double worstChanged = 0;
    double worst = 0;
    for (int label = 0; label < std::ssize(probabilities); ++label) {
        const double probability = probabilities[label];
        const bool has = std::ranges::binary_search(given, label);
        const bool belongs = has ? probability >= std::min(rates[label], meanRate) : probability > 0.5;
        // Most labels are unlikely in any row, so the odds of one that is given are set against those of the average.
        const double against = meanRate * (1 - probability);
        const double doubt = has ? against / (against + probability * (1 - meanRate)) : probability;
        worst = std::max(worst, doubt);
        if (belongs != has) worstChanged = std::max(worstChanged, doubt);
        if (belongs) finding.suggested.push_back(label);
    }
    if (finding.suggested.empty() && !mayHaveNone) finding.suggested = {finding.likeliest.front().label};
    finding.isSuspect = finding.suggested != given;
    finding.score = finding.isSuspect ? worstChanged : worst / 2;
    return finding;
}

std::vector<AuditFinding> judgeValues(std::span<const double> given, std::span<const double> predicted) {
    constexpr double suspectDeviations = 3;
    const auto [least, most] = std::ranges::minmax(given);
    const double scale = std::pow(10.0, decimalsOfValues(given));
    std::vector<AuditFinding> findings(given.size());
    std::vector<double> errors(given.size());
    for (std::size_t row = 0; row < given.size(); ++row) {
        const double possible = std::clamp(predicted[row], least, most);
        const double rounded = std::round(possible * scale) / scale;
        findings[row].suggestedValue = std::isfinite(rounded) ? rounded + 0.0 : possible;  // the sum makes -0 into 0
        errors[row] = std::fabs(possible - given[row]);
    }
    // An error within the rounding of the values is none, however well the other rows are predicted.
    const double limit = std::max(suspectDeviations * usualErrorOf(errors), 1 / scale);
    for (std::size_t row = 0; row < given.size(); ++row) {
        findings[row].score = 1 - limit / (limit + errors[row]);
        findings[row].isSuspect = findings[row].score > 0.5;
    }
    return findings;
}

}
