#pragma once

#include "core/metrics/results.h"

#include <cstdint>
#include <span>

// Metrics on plain arrays. Every matrix is rows by labels.
namespace trainyard {

struct Scores {
    std::int64_t labels = 0;
    bool multiLabel = false;
    std::vector<float> logits;
    std::vector<std::uint8_t> truth;  // 1 for each true label
    std::vector<double> thresholds;   // for multiLabel: if not empty, each label's, in place of any other threshold

    std::int64_t rows() const { return std::ssize(logits) / labels; }
    // With more than two classes the largest logit decides.
    bool usesThreshold() const { return multiLabel || labels == 2; }
};

// Sigmoids for multiLabel, else a softmax for each row.
std::vector<double> probabilitiesOf(const Scores& scores);
// 1 for each predicted label: above the threshold where there is one, else the most probable.
std::vector<std::uint8_t> decide(const Scores& scores, std::span<const double> probabilities, double threshold);

struct LabelReport {
    double precision = 0;
    double recall = 0;
    double f1 = 0;
    double auc = 0;  // NaN unless the label is both present and absent
    std::int64_t support = 0;
};

struct Report {
    Results metrics;
    std::vector<LabelReport> labels;
};

// `topK` 0, or one that is not below the number of labels, leaves top-k accuracy out.
Report reportOn(const Scores& scores, double threshold, std::int64_t topK);
// The few metrics that are cheap enough to compute for every batch.
Results batchMetrics(const Scores& scores, double threshold);
// For single labels: counts with the true label down and the predicted one across.
std::vector<std::vector<std::int64_t>> confusionMatrix(const Scores& scores, double threshold);

struct ThresholdChoice {
    double threshold = 0;
    double score = 0;
};

// The lowest of 0.00, 0.01 ... 0.99 that gives the best F1.
ThresholdChoice searchThreshold(const Scores& scores, bool macro);

}
