#include "core/tasks/classification/calibration.h"

#include <algorithm>
#include <cmath>

namespace trainyard {
namespace {

constexpr double leastScale = 1.0 / 64;
constexpr double mostScale = 64;
constexpr double mostShift = 30;
// The precision of a normal prior on a label's own shift, which keeps it small if the label has few rows.
constexpr double shiftPrior = 1;

struct Derivatives {
    double slope = 0;
    double curvature = 0;
};

// The minimum of a convex function within bounds: Newton's method, with bisection where that overshoots.
template <typename Differentiate>
double minimumBetween(double low, double high, double start, const Differentiate& differentiate) {
    double here = std::clamp(start, low, high);
    for (int iteration = 0; iteration < 60; ++iteration) {
        const auto [slope, curvature] = differentiate(here);
        (slope > 0 ? high : low) = here;
        const double newton = here - slope / curvature;
        const double next = newton >= low && newton <= high ? newton : (low + high) / 2;
        if (std::fabs(next - here) < 1e-5) return next;
        here = next;
    }
    return here;
}

double fitTemperatureScale(const Scores& scores) {
    // As in Platt scaling, a little doubt about each label keeps the scale finite when every row is right.
    const double doubt = 1 / static_cast<double>(scores.rows() + 2);
    const auto labels = static_cast<double>(scores.labels);
    return minimumBetween(leastScale, mostScale, 1, [&](double scale) {
        Derivatives sum;
        for (std::int64_t row = 0; row < scores.rows(); ++row) {
            const auto first = row * scores.labels;
            const double largest = std::ranges::max(std::span(scores.logits).subspan(first, scores.labels));
            double mass = 0;
            double mean = 0;
            double meanSquare = 0;
            for (auto cell = first; cell < first + scores.labels; ++cell) {
                const double logit = scores.logits[cell] - largest;
                const double weight = std::exp(scale * logit);
                mass += weight;
                mean += weight * logit;
                meanSquare += weight * logit * logit;
                sum.slope -= (scores.truth[cell] != 0 ? 1 - doubt : doubt / (labels - 1)) * logit;
            }
            sum.slope += mean / mass;
            sum.curvature += meanSquare / mass - mean * mean / (mass * mass);
        }
        return sum;
    });
}

// Fits sigmoid(scale × (logit − the label's mean logit) + level) to each label's cells.
class SigmoidFit {
public:
    explicit SigmoidFit(const Scores& scores) : m_scores(scores), m_means(scores.labels) {
        for (std::int64_t cell = 0; cell < std::ssize(scores.logits); ++cell)
            m_means[cell % scores.labels] += scores.logits[cell] / static_cast<double>(scores.rows());
        m_levels = m_means;
    }

    // The scale and the levels are fitted in turn. Centring the logits makes them nearly independent.
    Calibration run() {
        for (int round = 0; round < 30; ++round) {
            const double before = m_scale;
            fitLevels();
            fitScale();
            if (std::fabs(m_scale - before) < 1e-3 * m_scale) break;
        }
        fitLevels();
        Calibration calibration{.scale = m_scale};
        for (std::int64_t label = 0; label < m_scores.labels; ++label)
            calibration.shifts.push_back(m_levels[label] - m_scale * m_means[label]);
        return calibration;
    }

private:
    // Of the label's log loss: by the scale if `byScale`, and otherwise by the level.
    Derivatives derivatives(std::int64_t label, double scale, double level, bool byScale) const {
        const double doubt = 0.1 / static_cast<double>(m_scores.rows() + 2);
        Derivatives sum;
        for (auto cell = label; cell < std::ssize(m_scores.logits); cell += m_scores.labels) {
            const double centred = m_scores.logits[cell] - m_means[label];
            const double probability = 1 / (1 + std::exp(-(scale * centred + level)));
            const double factor = byScale ? centred : 1;
            sum.slope += (probability - (m_scores.truth[cell] != 0 ? 1 - doubt : doubt)) * factor;
            sum.curvature += probability * (1 - probability) * factor * factor;
        }
        return sum;
    }

    void fitLevels() {
        for (std::int64_t label = 0; label < m_scores.labels; ++label) {
            const double unshifted = m_scale * m_means[label];
            m_levels[label] =
                minimumBetween(unshifted - mostShift, unshifted + mostShift, m_levels[label], [&](double level) {
                    const auto loss = derivatives(label, m_scale, level, false);
                    return Derivatives{loss.slope + shiftPrior * (level - unshifted), loss.curvature + shiftPrior};
                });
        }
    }

    void fitScale() {
        m_scale = minimumBetween(leastScale, mostScale, m_scale, [&](double scale) {
            Derivatives sum;
            for (std::int64_t label = 0; label < m_scores.labels; ++label) {
                const auto loss = derivatives(label, scale, m_levels[label], true);
                const double mean = m_means[label];
                sum.slope += loss.slope - shiftPrior * (m_levels[label] - scale * mean) * mean;
                sum.curvature += loss.curvature + shiftPrior * mean * mean;
            }
            return sum;
        });
    }

    const Scores& m_scores;
    std::vector<double> m_means;
    std::vector<double> m_levels;
    double m_scale = 1;
};

}

Calibration fitCalibration(const Scores& scores) {
    if (scores.logits.empty() || !std::ranges::all_of(scores.logits, [](float logit) { return std::isfinite(logit); }))
        return {};
    return scores.multiLabel ? SigmoidFit(scores).run() : Calibration{.scale = fitTemperatureScale(scores)};
}

}
