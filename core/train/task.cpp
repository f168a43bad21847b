#include "core/train/task.h"

#include "core/base/random.h"
#include "core/tasks/classification/evaluation.h"
#include "core/tasks/classification/scoring.h"

#include <cmath>

namespace trainyard {
namespace {

const char* activityOf(Split split) { return split == Split::Test ? "Testing" : "Validating"; }

class Classification final : public Task {
public:
    explicit Classification(const Plan& plan) : m_plan(plan), m_settings(plan.config.metrics) {}

    Batch batch(Rows rows, std::int64_t /*epoch*/) const override {
        return m_plan.train.batch(rows, m_plan.labelCount());
    }

    double lossMass(Rows rows) const override {
        const auto& loss = m_plan.training.loss;
        if (loss.multiLabel || loss.classWeights.empty()) return static_cast<double>(rows.size());
        double mass = 0;
        for (const auto row : rows) mass += loss.classWeights[m_plan.train.labelsOf(row).front()];
        return mass;
    }

    Results batchMetrics(const std::vector<float>& logits, Rows rows, double threshold) const override {
        return trainyard::batchMetrics(scoresOf(logits, m_plan.train, rows, m_plan.labels), threshold);
    }

    Results epochMetrics(const std::vector<float>& logits, Rows rows, double threshold, double loss) const override {
        auto results =
            reportOn(scoresOf(logits, m_plan.train, rows, m_plan.labels), threshold, m_settings.topK).metrics;
        mergeResults(results, {{"loss", loss}});
        return results;
    }

    Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const override {
        Evaluation evaluation{m_plan.labels, threshold, m_settings.topK,
                              predictRows(learner, split == Split::Test ? m_plan.test : m_plan.valid, m_plan.labels,
                                          watcher, activityOf(split), *m_plan.group)};
        if (split == Split::Validation && m_plan.searchesThreshold())
            evaluation.threshold =
                searchThreshold(evaluation.scores, m_settings.thresholdSearch == "f1_macro").threshold;
        const auto report = evaluation.report();
        return {report.metrics, evaluation.threshold, {}, split == Split::Test ? toJson(evaluation, report) : Json()};
    }

    Strings metricNames(bool /*heldOut*/) const override {
        const std::vector<float> logits(m_plan.labelCount());
        const Scores sample{m_plan.labelCount(), m_plan.labels.multiLabel, logits,
                            std::vector<std::uint8_t>(logits.size())};
        if (m_plan.searchesThreshold() && (!sample.usesThreshold() || m_plan.valid.size() == 0))
            throw m_plan.config.errorAt("metrics.threshold_search",
                                        m_plan.valid.size() == 0
                                            ? "A threshold search needs validation rows"
                                            : "With more than two classes there is no threshold to search for",
                                        "Set metrics.threshold_search to none");
        return namesOf(reportOn(sample, 0.5, m_settings.topK).metrics);
    }

private:
    const Plan& m_plan;
    const MetricsConfig& m_settings;
};

class Generation final : public Task {
public:
    explicit Generation(const Plan& plan) : m_plan(plan) {}

    Batch batch(Rows rows, std::int64_t epoch) const override {
        return m_plan.infilling->batch(m_plan.train, rows, randomKey(m_plan.config.seed, RandomStream::Noise, epoch));
    }

    double lossMass(Rows rows) const override {
        double mass = 0;
        for (const auto row : rows) mass += static_cast<double>(Infilling::answersOf(m_plan.train, row).size());
        return mass;
    }

    Results batchMetrics(const std::vector<float>& /*logits*/, Rows /*rows*/, double /*threshold*/) const override {
        return {};
    }

    Results epochMetrics(const std::vector<float>& /*logits*/, Rows /*rows*/, double /*threshold*/,
                         double loss) const override {
        return {{"loss", loss}, {"perplexity", std::exp(loss)}};
    }

    Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const override {
        constexpr std::size_t mostSamples = 12;
        const bool test = split == Split::Test;
        const auto report = Generator{learner, *m_plan.infilling, *m_plan.group, watcher}.score(
            test ? m_plan.testReferences : m_plan.validReferences, test ? 0 : m_plan.config.generation.evalSources,
            activityOf(split));
        Measurement measurement{report.metrics, threshold, {}, test ? toJson(report) : Json()};
        const auto samples = std::min(mostSamples, report.writings.size());
        for (std::size_t i = 0; i < samples; ++i)
            measurement.samples.push_back(report.writings[i * report.writings.size() / samples]);
        return measurement;
    }

    Strings metricNames(bool heldOut) const override {
        auto results = epochMetrics({}, {}, 0, 0);
        if (heldOut) mergeResults(results, overlapMetrics({}));
        return namesOf(results);
    }

private:
    const Plan& m_plan;
};

}

std::unique_ptr<Task> makeTask(const Plan& plan) {
    if (plan.infilling) return std::make_unique<Generation>(plan);
    return std::make_unique<Classification>(plan);
}

}
