#include "core/tasks/entities/training.h"

#include "core/base/numbers.h"
#include "core/tasks/encoding.h"
#include "core/tasks/entities/windowed_texts.h"

#include <format>

namespace trainyard {
namespace {

struct HeldOutTexts {
    Examples texts;
    WindowedTexts windowed;
};

class EntityPlan final : public TaskPlan {
public:
    explicit EntityPlan(const TaskSetup& setup)
        : m_head(tokenHead(tagsOfTypes(setup.dataset.labels.names))), m_train(windowed(setup, setup.dataset.train)),
          m_valid{setup.dataset.valid, windowed(setup, setup.dataset.valid)},
          m_test{setup.dataset.test, windowed(setup, setup.dataset.test)} {}

    const Strings& tags() const { return m_head.labels(); }
    const WindowedTexts& train() const { return m_train; }
    const HeldOutTexts& heldOut(Split split) const { return split == Split::Test ? m_test : m_valid; }

    const Head& head() const override { return m_head; }
    std::unique_ptr<Task> start(const TaskContext& context) const override;
    std::string describeRows(const LabelSet& labels) const override {
        return countOf(labels.names.size(), "entity type");
    }

private:
    WindowedTexts windowed(const TaskSetup& setup, const Examples& texts) const {
        return {texts, setup.model.tokenizer, setup.config.data.maxLength, TagSet(m_head.labels()), setup.watcher};
    }

    LabelHead m_head;
    WindowedTexts m_train;
    HeldOutTexts m_valid;
    HeldOutTexts m_test;
};

// A row's outcomes are its three EntityCounts.
class EntityTask final : public Task {
public:
    EntityTask(const EntityPlan& plan, const TaskContext& run) : m_plan(plan), m_run(run) {}

    Batch batch(Rows rows, std::int64_t /*epoch*/) const override { return m_plan.train().trainingBatch(rows); }
    double lossMass(Rows rows) const override { return static_cast<double>(m_plan.train().wordCount(rows)); }

    std::int64_t outcomesPerRow() const override { return 3; }
    std::vector<float> outcomesOf(std::vector<float> logits, Rows rows) const override {
        std::vector<float> outcomes;
        for (const auto& counts : m_plan.train().countsOf(logits, rows))
            for (const auto count : {counts.right, counts.predicted, counts.support})
                outcomes.push_back(static_cast<float>(count));
        return outcomes;
    }

    Results batchMetrics(const std::vector<float>& outcomes, Rows /*rows*/, double /*threshold*/) const override {
        // A checkpoint's copy of the outcomes may have been damaged.
        const auto countAt = [&](std::size_t i) {
            return outcomes[i] >= 0 && outcomes[i] < 1e9F ? static_cast<std::int64_t>(outcomes[i]) : 0;
        };
        EntityCounts total;
        for (std::size_t i = 0; i + 2 < outcomes.size(); i += 3) {
            total.right += countAt(i);
            total.predicted += countAt(i + 1);
            total.support += countAt(i + 2);
        }
        return total.metrics();
    }

    Results epochMetrics(const std::vector<float>& outcomes, Rows rows, double threshold, double loss) const override {
        Results results{{"loss", loss}};
        mergeResults(results, batchMetrics(outcomes, rows, threshold));
        return results;
    }

    Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const override {
        const auto logits = predict(learner, split, watcher);
        const bool calibrates = split == Split::Validation && m_run.config.metrics.calibrate;
        return score(logits, split,
                     {.threshold = threshold, .calibration = calibrates ? bestOutsideShift(logits) : Calibration()});
    }

    Measurement measureWith(Learner& learner, Split split, const DecisionRule& rule,
                            const Watcher& watcher) const override {
        return score(predict(learner, split, watcher), split, rule);
    }

    Strings metricNames(bool /*heldOut*/) const override {
        if (m_run.config.metrics.calibrate && m_run.valid.size() == 0)
            throw m_run.config.errorAt("metrics.calibrate", "Calibrating needs validation rows",
                                       "Set data.valid or data.valid_fraction");
        return namesOf(EntityReport().metrics());
    }

private:
    std::vector<float> predict(Learner& learner, Split split, const Watcher& watcher) const {
        return m_plan.heldOut(split).windowed.predict(learner, watcher, activityOf(split), m_run.peers);
    }

    EntityReport reportOn(const std::vector<float>& logits, Split split, const Calibration& calibration) const {
        const auto& [texts, windowed] = m_plan.heldOut(split);
        return windowed.reportOn(texts, calibrated(logits, calibration), m_run.labels.names);
    }

    Measurement score(const std::vector<float>& logits, Split split, const DecisionRule& rule) const {
        const auto report = reportOn(logits, split, rule.calibration);
        return {.metrics = report.metrics(),
                .threshold = rule.threshold,
                .report = split == Split::Test ? toJson(report) : Json(),
                .calibration = rule.calibration,
                .assess = [report] { return assessEntities(report); }};
    }

    // Most words are outside any entity, so a model gives O to names that it has not met, and misses them.
    Calibration bestOutsideShift(const std::vector<float>& logits) const {
        constexpr double step = 0.25;
        constexpr int mostSteps = 12;
        const auto f1With = [&](const Calibration& calibration) {
            return valueOf(reportOn(logits, Split::Validation, calibration).metrics(), "f1").value();
        };
        Calibration best;
        double bestF1 = f1With(best);
        // Small shifts come first, so that they win ties.
        for (int steps = 1; steps <= mostSteps; ++steps)
            for (const double shift : {-steps * step, steps * step}) {
                Calibration trial;
                for (const auto& tag : m_plan.tags()) trial.shifts.push_back(tag == "O" ? shift : 0);
                if (const double f1 = f1With(trial); f1 > bestF1) {
                    bestF1 = f1;
                    best = std::move(trial);
                }
            }
        return best;
    }

    const EntityPlan& m_plan;
    TaskContext m_run;
};

std::unique_ptr<Task> EntityPlan::start(const TaskContext& context) const {
    return std::make_unique<EntityTask>(*this, context);
}

}

LabelHead tokenHead(Strings tags) {
    return LabelHead({.labels = std::move(tags),
                      .architecture = std::string(tokenArchitecture),
                      .peftTask = "TOKEN_CLS",
                      .layers = {.name = "token_head", .dense = false}});
}

PreparedTask prepareEntities(const TaskSetup& setup) {
    const auto& config = setup.config;
    settleMaxLength(setup.config, setup.model);
    const auto plan = std::make_shared<EntityPlan>(setup);
    const auto& train = plan->train();
    const auto& valid = plan->heldOut(Split::Validation).windowed;
    const auto& test = plan->heldOut(Split::Test).windowed;
    if (train.windows().size() == 0 && !config.coordinates())
        throw config.errorAt("data.train", "The tokenizer finds no word in the training rows",
                             "Check data.text and data.encoding");

    PreparedTask prepared{.plan = plan,
                          .train = train.windows(),
                          .valid = valid.windows(),
                          .test = test.windows(),
                          .loss = {.labelSmoothing = config.train.labelSmoothing}};
    warnOfCutWords(train, "the training rows", prepared.warnings);
    warnOfCutWords(valid, "the validation rows", prepared.warnings);
    warnOfCutWords(test, "the test rows", prepared.warnings);
    if (train.longTexts() > 0)
        prepared.notes.push_back(std::format(
            "Texts of over {} tokens are read in overlapping windows, which each count as a row. "
            "That goes for {} of the {} training texts",
            config.data.maxLength, formatCount(train.longTexts()), formatCount(std::ssize(setup.dataset.train))));
    return prepared;
}

}
