#include "core/train/callbacks/reporting.h"

#include "core/base/numbers.h"
#include "core/tasks/choice.h"
#include "core/train/trainer.h"

#include <format>

namespace trainyard {

void ProgressReport::onTrainBegin(Trainer& trainer) { m_firstStep = trainer.state().step; }

void ProgressReport::onTrainBatchBegin(Trainer& trainer, const Batch& /*batch*/) { m_workStart = trainer.seconds(); }

void ProgressReport::onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) {
    const double now = trainer.seconds();
    m_trainingSeconds += now - m_workStart;
    m_rows += outcome.rows;
    if (!outcome.update) return;

    const auto& state = trainer.state();
    const auto& plan = trainer.plan();
    const double secondsPerStep = m_trainingSeconds / static_cast<double>(state.step - m_firstStep) +
                                  m_evaluationSeconds * plan.steps.evaluationsPerStep;
    trainer.report(StepEvent{.step = state.step,
                             .epoch = state.epoch + 1,
                             .loss = outcome.update->loss,
                             .learningRate = outcome.update->learningRate,
                             .gradientNorm = outcome.update->gradientNorm,
                             .seconds = now,
                             .examplesPerSecond = static_cast<double>(m_rows) / m_trainingSeconds,
                             .secondsLeft = secondsPerStep * static_cast<double>(plan.steps.total - state.step),
                             .metrics = outcome.metrics});
    if (divides(plan.config.train.logEveryNSteps, state.step))
        trainer.log(std::format("Step {}: loss {}  lr {:.3g}", state.step, formatMetric(outcome.update->loss),
                                outcome.update->learningRate));
    if (outcome.syncedBytes > 0 && state.step == m_firstStep + 1)
        trainer.log(std::format("The ranks sum {} of gradients for an update", formatBytes(outcome.syncedBytes)));
}

void ProgressReport::onEvaluateBegin(Trainer& trainer) { m_workStart = trainer.seconds(); }

void ProgressReport::onEvaluateEnd(Trainer& trainer, const Results& /*results*/) {
    m_evaluationSeconds = trainer.seconds() - m_workStart;
}

void TrainingMonitor::onEvaluateEnd(Trainer& trainer, const Results& results) {
    const auto& state = trainer.state();
    const auto& plan = trainer.plan();
    const bool isBaseline = trainer.batchesTrained() == 0;
    trainer.report(EvalEvent{.step = state.step,
                             .epoch = isBaseline ? 0 : state.epoch + 1,
                             .seconds = trainer.seconds(),
                             .metrics = results,
                             .samples = trainer.samples()});
    if (results.empty()) return;
    Strings also{plan.checkpointMonitor.metric};
    if (state.thresholds.empty()) also.emplace_back("threshold");
    for (const auto& metric : plan.metrics.derived) also.push_back(metric.name);
    const auto scores = describeTask(plan.config.task).loggedMetrics;
    if (plan.valid.size() == 0 && plan.config.train.folds == 0) also.insert(also.end(), scores.begin(), scores.end());
    const auto place = isBaseline ? std::format("Baseline ({})", plan.config.train.baseline)
                                  : std::format("{} {}/{}, step {}", plan.config.coordinates() ? "Round" : "Epoch",
                                                state.epoch + 1, plan.steps.epochs, state.step);
    trainer.log(place + ": " + scoreLine(results, scores, also));
}

std::string scoreLine(const Results& results, const Strings& scores, const Strings& also) {
    Strings names{"loss"};
    for (const std::string split : {"valid_", "test_"}) {
        names.push_back(split + "loss");
        for (const auto& name : scores) names.push_back(split + name);
    }
    for (const auto& name : also)
        if (std::ranges::count(names, name) == 0) names.push_back(name);
    Strings parts;
    for (const auto& name : names)
        if (const auto value = valueOf(results, name)) parts.push_back(name + " " + formatMetric(*value));
    return join(parts, "  ");
}

}
