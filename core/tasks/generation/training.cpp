#include "core/tasks/generation/training.h"

#include "core/base/evenly_spaced.h"
#include "core/base/random.h"

#include <cmath>
#include <format>

namespace trainyard {
namespace {

Assessment assessWritings(std::vector<Writing> writings) {
    std::vector<double> scores;
    scores.reserve(writings.size());
    for (auto& writing : writings) {
        scores.push_back(rougeL(writing));
        writing.output = writing.source;
    }
    return {.metric = "rougeL",
            .interval = bootstrapMeanInterval(std::move(scores)),
            .rows = std::ssize(writings),
            .guess = "copying the source",
            .guessMetrics = overlapMetrics(writings)};
}

Infilling infillingFor(const TaskSetup& setup) {
    Infilling infilling(setup.config, setup.model);
    infilling.learnSpacing(setup.dataset.train);
    return infilling;
}

class GenerationTask final : public Task {
public:
    GenerationTask(const GenerationPlan& plan, const TaskContext& run) : m_plan(plan), m_run(run) {}

    Batch batch(Rows rows, std::int64_t epoch) const override {
        return m_plan.infilling().batch(m_run.train, rows, randomKey(m_run.config.seed, RandomStream::Noise, epoch));
    }

    double lossMass(Rows rows) const override {
        double mass = 0;
        for (const auto row : rows) mass += static_cast<double>(Infilling::answersOf(m_run.train, row).size());
        return mass;
    }

    Results batchMetrics(const std::vector<float>& /*outcomes*/, Rows /*rows*/, double /*threshold*/) const override {
        return {};
    }

    Results epochMetrics(const std::vector<float>& /*outcomes*/, Rows /*rows*/, double /*threshold*/,
                         double loss) const override {
        return {{"loss", loss}, {"perplexity", std::exp(loss)}};
    }

    Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const override {
        constexpr std::size_t mostSamples = 12;
        const bool test = split == Split::Test;
        const auto report = Generator{learner, m_plan.infilling(), m_run.peers, watcher}.score(
            m_plan.referencesOf(split), test ? 0 : m_run.config.generation.evalSources, activityOf(split));
        Measurement measurement{report.metrics, threshold, {}, test ? toJson(report) : Json()};
        measurement.assess = [writings = report.writings] { return assessWritings(writings); };
        measurement.samples = evenlySpaced(report.writings, mostSamples);
        return measurement;
    }

    Strings metricNames(bool heldOut) const override {
        auto results = epochMetrics({}, {}, 0, 0);
        if (heldOut) mergeResults(results, overlapMetrics({}));
        return namesOf(results);
    }

    std::int64_t addedTokens(std::int64_t row) const override {
        return std::ssize(Infilling::answersOf(m_run.train, row));
    }
    // Decoding costs about as much again for each beam.
    double passesPerMeasuredRow() const override { return static_cast<double>(1 + m_plan.infilling().search().beams); }

private:
    const GenerationPlan& m_plan;
    TaskContext m_run;
};

}

GenerationPlan::GenerationPlan(const TaskSetup& setup)
    : m_infilling(infillingFor(setup)), m_head(m_infilling.infillSpec(), m_infilling.spacing()),
      m_valid(setup.dataset.valid, m_infilling, setup.watcher), m_test(setup.dataset.test, m_infilling, setup.watcher) {
}

std::unique_ptr<Task> GenerationPlan::start(const TaskContext& context) const {
    return std::make_unique<GenerationTask>(*this, context);
}

std::string GenerationPlan::describeRows(const LabelSet& /*labels*/) const {
    return countOf(m_infilling.sourceCount(), "source") + " and a target";
}

std::string GenerationPlan::otherLengthLimit(const Config& config) const {
    return std::format(", or data.max_target_length to {}", config.data.maxTargetLength);
}

PreparedTask prepareGeneration(const TaskSetup& setup) {
    // From BERT's 0.02, a model as narrow as scratch/tiny is slow to learn to copy.
    if (setup.model.weightFiles.empty()) setup.model.spec.initialDeviation = 0.1;
    const auto plan = std::make_shared<GenerationPlan>(setup);
    PreparedTask prepared{.plan = plan,
                          .train = plan->infilling().encode(setup.dataset.train, setup.watcher),
                          .valid = plan->referencesOf(Split::Validation).rows,
                          .test = plan->referencesOf(Split::Test).rows,
                          .loss = {.labelSmoothing = setup.config.train.labelSmoothing}};
    prepared.newHeadBias = tokenPriors(prepared.train, setup.model.spec.vocabulary);
    return prepared;
}

}
