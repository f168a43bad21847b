#include "core/tasks/classification/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

// Some of a matrix's cells: a row, a label's column, or all.
struct Cells {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t stride = 1;

    std::int64_t operator[](std::int64_t i) const { return first + i * stride; }
};

Cells rowCells(const Scores& scores, std::int64_t row) { return {row * scores.labels, scores.labels}; }
Cells labelCells(const Scores& scores, std::int64_t label) { return {label, scores.rows(), scores.labels}; }
Cells allCells(const Scores& scores) { return {0, std::ssize(scores.logits)}; }

double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

struct Counts {
    double hits = 0;
    double predicted = 0;
    double actual = 0;
    double total = 0;

    double precision() const { return ratio(hits, predicted); }
    double recall() const { return ratio(hits, actual); }
    double f1() const { return ratio(2 * hits, predicted + actual); }
};

Counts count(const Scores& scores, const std::vector<std::uint8_t>& decisions, Cells cells) {
    Counts counts{.total = static_cast<double>(cells.count)};
    for (std::int64_t i = 0; i < cells.count; ++i) {
        counts.hits += decisions[cells[i]] & scores.truth[cells[i]];
        counts.predicted += decisions[cells[i]];
        counts.actual += scores.truth[cells[i]];
    }
    return counts;
}

std::vector<Counts> countEachLabel(const Scores& scores, const std::vector<std::uint8_t>& decisions) {
    std::vector<Counts> counts;
    counts.reserve(scores.labels);
    for (std::int64_t label = 0; label < scores.labels; ++label)
        counts.push_back(count(scores, decisions, labelCells(scores, label)));
    return counts;
}

double accuracy(const Scores& scores, const Counts& pooled) {
    if (!scores.multiLabel) return pooled.recall();
    return 1 - ratio(pooled.predicted + pooled.actual - 2 * pooled.hits, pooled.total);
}

double areaUnderCurve(const Scores& scores, const std::vector<double>& probabilities, Cells cells) {
    std::vector<double> positives;
    for (std::int64_t i = 0; i < cells.count; ++i) {
        if (std::isnan(probabilities[cells[i]])) return NAN;
        if (scores.truth[cells[i]] != 0) positives.push_back(probabilities[cells[i]]);
    }
    std::ranges::sort(positives);
    double wins = 0;
    for (std::int64_t i = 0; i < cells.count; ++i) {
        if (scores.truth[cells[i]] != 0) continue;
        const auto ties = std::ranges::equal_range(positives, probabilities[cells[i]]);
        wins += static_cast<double>(positives.end() - ties.end()) + 0.5 * static_cast<double>(ties.size());
    }
    const auto pairs = std::ssize(positives) * (cells.count - std::ssize(positives));
    return pairs == 0 ? NAN : wins / static_cast<double>(pairs);
}

// A weighted mean that leaves out what is undefined.
class Mean {
public:
    void add(double value, double weight = 1) {
        if (std::isnan(value)) return;
        m_sum += value * weight;
        m_weight += weight;
    }
    double value(double ifEmpty = NAN) const { return m_weight == 0 ? ifEmpty : m_sum / m_weight; }

private:
    double m_sum = 0;
    double m_weight = 0;
};

// Gorodkin's form, which for two classes is the usual one.
double matthews(const std::vector<Counts>& classes) {
    const double rows = classes.front().total;
    double covariance = 0;
    double predictedSpread = rows * rows;
    double actualSpread = rows * rows;
    for (const auto& each : classes) {
        covariance += each.hits * rows - each.predicted * each.actual;
        predictedSpread -= each.predicted * each.predicted;
        actualSpread -= each.actual * each.actual;
    }
    return ratio(covariance, std::sqrt(predictedSpread * actualSpread));
}

Counts negativesOf(const Counts& counts) {
    return {counts.total - counts.predicted - counts.actual + counts.hits, counts.total - counts.predicted,
            counts.total - counts.actual, counts.total};
}

std::int64_t firstSet(const Scores& scores, const std::vector<std::uint8_t>& flags, std::int64_t row) {
    const auto first = flags.begin() + row * scores.labels;
    return std::max_element(first, first + scores.labels) - first;
}

std::span<const float> logitsOf(const Scores& scores, std::int64_t row) {
    return std::span(scores.logits).subspan(row * scores.labels, scores.labels);
}

double logSumExp(std::span<const float> logits) {
    const double largest = std::ranges::max(logits);
    double sum = 0;
    for (const double logit : logits) sum += std::exp(logit - largest);
    return largest + std::log(sum);
}

double meanLoss(const Scores& scores) {
    double sum = 0;
    if (scores.multiLabel) {
        for (std::size_t cell = 0; cell < scores.logits.size(); ++cell) {
            const double wrongness = scores.truth[cell] != 0 ? -scores.logits[cell] : scores.logits[cell];
            sum += std::max(wrongness, 0.0) + std::log1p(std::exp(-std::fabs(wrongness)));
        }
        return sum / static_cast<double>(scores.logits.size());
    }
    for (std::int64_t row = 0; row < scores.rows(); ++row)
        sum += logSumExp(logitsOf(scores, row)) - logitsOf(scores, row)[firstSet(scores, scores.truth, row)];
    return sum / static_cast<double>(scores.rows());
}

double topKAccuracy(const Scores& scores, std::int64_t k) {
    Mean mean;
    for (std::int64_t row = 0; row < scores.rows(); ++row) {
        const auto logits = logitsOf(scores, row);
        const auto truth = firstSet(scores, scores.truth, row);
        std::int64_t ahead = 0;
        for (std::int64_t label = 0; label < scores.labels; ++label)  // a tie goes to the earlier label
            if (logits[label] > logits[truth] || (logits[label] == logits[truth] && label < truth)) ++ahead;
        mean.add(ahead < k ? 1 : 0);
    }
    return mean.value();
}

// The mean gap between confidence and being right, over 15 equal ranges of confidence. It goes by each row's most
// probable label or, with several labels a row, by every cell.
double calibrationError(const Scores& scores, const std::vector<double>& probabilities) {
    constexpr int bins = 15;
    std::array<double, bins> gaps{};
    double count = 0;
    const auto choices = scores.multiLabel ? 1 : scores.labels;
    for (auto first = probabilities.begin(); first != probabilities.end(); first += choices, ++count) {
        const auto top = std::max_element(first, first + choices);
        if (std::isnan(*top)) return NAN;
        const int bin = std::clamp(static_cast<int>(std::ceil(*top * bins)) - 1, 0, bins - 1);
        gaps.at(bin) += *top - scores.truth[top - probabilities.begin()];
    }
    double sum = 0;
    for (const double gap : gaps) sum += std::fabs(gap);
    return sum / count;
}

void addRowMeans(Results& metrics, const Scores& scores, const std::vector<double>& probabilities,
                 const std::vector<std::uint8_t>& decisions) {
    Mean f1;
    Mean auc;
    Mean exact;
    for (std::int64_t row = 0; row < scores.rows(); ++row) {
        const auto counts = count(scores, decisions, rowCells(scores, row));
        f1.add(counts.f1());
        auc.add(areaUnderCurve(scores, probabilities, rowCells(scores, row)));
        exact.add(counts.hits == counts.actual && counts.hits == counts.predicted ? 1 : 0);
    }
    mergeResults(metrics, {{"f1_samples", f1.value()}, {"auc_samples", auc.value()}, {"exact_match", exact.value()}});
}

}

std::vector<double> probabilitiesOf(const Scores& scores) {
    std::vector<double> probabilities;
    probabilities.reserve(scores.logits.size());
    for (std::int64_t row = 0; row < scores.rows(); ++row) {
        const double total = scores.multiLabel ? 0 : logSumExp(logitsOf(scores, row));
        for (const double logit : logitsOf(scores, row))
            probabilities.push_back(scores.multiLabel ? 1 / (1 + std::exp(-logit)) : std::exp(logit - total));
    }
    return probabilities;
}

std::vector<std::uint8_t> decide(const Scores& scores, std::span<const double> probabilities, double threshold) {
    std::vector<std::uint8_t> decisions(probabilities.size());
    if (scores.multiLabel) {
        const auto& own = scores.thresholds;
        for (std::size_t cell = 0; cell < decisions.size(); ++cell)
            decisions[cell] = probabilities[cell] > (own.empty() ? threshold : own[cell % own.size()]) ? 1 : 0;
        return decisions;
    }
    for (std::int64_t first = 0; first < std::ssize(probabilities); first += scores.labels) {
        const auto row = probabilities.subspan(first, scores.labels);
        const auto ofTwo = row.back() > threshold ? 1 : 0;
        decisions[first + (scores.usesThreshold() ? ofTwo : std::ranges::max_element(row) - row.begin())] = 1;
    }
    return decisions;
}

Report reportOn(const Scores& scores, double threshold, std::int64_t topK) {
    const auto probabilities = probabilitiesOf(scores);
    const auto decisions = decide(scores, probabilities, threshold);
    const auto counts = countEachLabel(scores, decisions);
    const auto pooled = count(scores, decisions, allCells(scores));
    Report report{.metrics = {{"loss", meanLoss(scores)}, {"accuracy", accuracy(scores, pooled)}}};
    for (std::int64_t label = 0; label < scores.labels; ++label)
        report.labels.push_back({counts[label].precision(), counts[label].recall(), counts[label].f1(),
                                 areaUnderCurve(scores, probabilities, labelCells(scores, label)),
                                 static_cast<std::int64_t>(counts[label].actual)});

    auto& metrics = report.metrics;
    const auto addAverages = [&](const std::string& name, double LabelReport::* member, double micro) {
        const bool isAuc = member == &LabelReport::auc;
        Mean macro;
        Mean weighted;
        for (const auto& label : report.labels) {
            macro.add(label.*member);
            weighted.add(label.*member, static_cast<double>(label.support));
        }
        metrics.emplace_back(isAuc ? name : name + "_macro", macro.value());
        metrics.emplace_back(name + "_micro", micro);
        metrics.emplace_back(name + "_weighted", weighted.value(isAuc ? NAN : 0));
        if (!scores.multiLabel && scores.labels == 2 && !isAuc)
            metrics.emplace_back(name + "_binary", report.labels[1].*member);
    };
    addAverages("f1", &LabelReport::f1, pooled.f1());
    addAverages("auc", &LabelReport::auc, areaUnderCurve(scores, probabilities, allCells(scores)));
    addAverages("precision", &LabelReport::precision, pooled.precision());
    addAverages("recall", &LabelReport::recall, pooled.recall());
    metrics.emplace_back("mcc", matthews(scores.multiLabel ? std::vector{pooled, negativesOf(pooled)} : counts));
    if (scores.multiLabel)
        addRowMeans(metrics, scores, probabilities, decisions);
    else if (topK > 0 && topK < scores.labels)
        metrics.emplace_back("accuracy_top" + std::to_string(topK), topKAccuracy(scores, topK));
    metrics.emplace_back("ece", calibrationError(scores, probabilities));
    return report;
}

Results batchMetrics(const Scores& scores, double threshold) {
    const auto pooled = count(scores, decide(scores, probabilitiesOf(scores), threshold), allCells(scores));
    Results metrics{{"accuracy", accuracy(scores, pooled)}};
    if (scores.multiLabel) metrics.emplace_back("f1_micro", pooled.f1());
    return metrics;
}

std::vector<std::vector<std::int64_t>> confusionMatrix(const Scores& scores, double threshold) {
    const auto decisions = decide(scores, probabilitiesOf(scores), threshold);
    std::vector matrix(scores.labels, std::vector<std::int64_t>(scores.labels));
    for (std::int64_t row = 0; row < scores.rows(); ++row)
        ++matrix[firstSet(scores, scores.truth, row)][firstSet(scores, decisions, row)];
    return matrix;
}

ThresholdChoice searchThreshold(const Scores& scores, bool macro) {
    const auto probabilities = probabilitiesOf(scores);
    ThresholdChoice best{.score = -1};
    for (int hundredths = 0; hundredths < 100; ++hundredths) {
        const double threshold = hundredths / 100.0;
        const auto decisions = decide(scores, probabilities, threshold);
        Mean mean;
        for (const auto& counts :
             macro ? countEachLabel(scores, decisions) : std::vector{count(scores, decisions, allCells(scores))})
            mean.add(counts.f1());
        if (mean.value() > best.score) best = {threshold, mean.value()};
    }
    return best;
}

}
