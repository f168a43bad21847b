#include "core/train/opening_stages.h"

#include "core/comm/sharing.h"
#include "core/tasks/encoding.h"
#include "core/tasks/task_definition.h"
#include "core/train/trainer.h"

#include <format>

namespace trainyard {
namespace {

std::vector<float> logitsOfTrainingRows(const Plan& plan, Learner& learner, const RowNumbers& rows,
                                        const Watcher& watcher, const std::string& activity) {
    return predictLogits(learner, plan.train, rows, watcher, activity, *plan.group);
}

// The same run on a fold's rows. It keeps the number of batches, so it is evaluated at the same steps.
Plan planOfFold(Plan plan, const Fold& fold) {
    plan.foldRows = fold.trained;
    plan.config.train.baseline = "none";
    plan.config.train.folds = 0;
    plan.config.train.evalTest = false;
    return plan;
}

// Predicts a fold's held-out rows at each of its evaluations, and keeps the run that it belongs to informed.
class FoldObserver final : public Callback {
public:
    FoldObserver(Trainer& run, const Fold& fold, Watcher watcher, std::string activity)
        : m_run(run), m_fold(fold), m_watcher(std::move(watcher)), m_activity(std::move(activity)) {}

    std::string name() const override { return "fold"; }
    bool needsModelBetweenBatches() const override { return false; }
    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& /*outcome*/) override {
        if (m_watcher.onProgress) m_watcher.onProgress({m_activity, trainer.state().step, trainer.plan().steps.total});
        m_run.notify(&Callback::onFoldBatchEnd);
    }
    void onEvaluateEnd(Trainer& trainer, const Results& /*results*/) override {
        logitsByBatches[trainer.batchesTrained()] =
            logitsOfTrainingRows(trainer.plan(), trainer.learner(), m_fold.heldOut, {.stop = m_watcher.stop}, "");
    }

    std::map<std::int64_t, std::vector<float>> logitsByBatches;

private:
    Trainer& m_run;
    const Fold& m_fold;
    Watcher m_watcher;
    std::string m_activity;
};

}

const Plan& OpeningStages::plan() const { return m_trainer.plan(); }

bool OpeningStages::pending() const {
    return awaitsBaseline() || awaitsStudy() || m_state.foldsTrained < plan().config.train.folds;
}

bool OpeningStages::awaitsBaseline() const {
    return plan().config.train.baseline != "none" && !m_state.baselineRecorded;
}

bool OpeningStages::awaitsStudy() const { return m_state.study.empty() && m_trainer.task().tokensToStudy() > 0; }

void OpeningStages::advance() {
    if (awaitsBaseline() && m_state.evaluations == 0)
        fitBaseline();
    else if (awaitsBaseline())
        recordBaseline();
    else if (awaitsStudy())
        study();
    else
        trainFold();
    if (!pending()) m_probe.reset();
}

const HeadProbe& OpeningStages::probe() {
    if (m_probe) return *m_probe;
    if (m_state.step == 0) return m_probe.emplace(plan(), m_trainer.task(), m_trainer.learner(), m_watcher);
    // The run is being trained further, and its folds start from the base model again.
    auto copy = plan();
    return m_probe.emplace(plan(), m_trainer.task(), *makeLearner(copy), m_watcher);
}

// Leaves it to the loop's evaluation to score the baseline and offer it as a checkpoint.
void OpeningStages::fitBaseline() {
    const bool crossValidates = plan().config.train.folds > 0;
    if (plan().config.train.baseline == "probe") {
        const auto findings = probe().tune();
        const auto layer = probe().fit(findings.penalty);
        std::vector<std::pair<RowNumbers, std::vector<float>>> heldOut;
        for (const auto& fold : crossValidates ? foldsOf(plan()) : std::vector<Fold>())
            heldOut.emplace_back(fold.heldOut,
                                 probe().logits(probe().fit(findings.penalty, fold.trained), fold.heldOut));
        for (const auto& [rows, logits] : heldOut) keepOutOfFold(0, rows, logits);
        setOutputLayer(m_trainer.learner(), plan().task->head(), layer);
        m_state.probe = findings;
    } else if (crossValidates) {
        const auto rows = rowOrder(plan().dataRows(), 0, 0, false);
        keepOutOfFold(0, rows, logitsOfTrainingRows(plan(), m_trainer.learner(), rows, m_watcher, "Validating"));
    }
    m_state.evaluationDue = true;
}

void OpeningStages::recordBaseline() {
    auto scores = m_state.results;
    std::erase_if(scores, [](const auto& score) { return !score.first.starts_with("valid_"); });
    if (plan().test.size() > 0)
        mergeResults(scores,
                     m_trainer.task().measureWith(m_trainer.learner(), Split::Test, m_state.rule(), m_watcher).metrics,
                     "test_");
    m_state.baseline = scores;
    m_state.baselineRecorded = true;
}

void OpeningStages::study() {
    m_trainer.log(m_trainer.adoptStudy(m_trainer.task().study(m_trainer.learner(), m_watcher)));
}

void OpeningStages::trainFold() {
    const auto fold = foldsOf(plan()).at(m_state.foldsTrained);
    const auto start = plan().config.train.baseline == "probe"
                           ? std::optional(probe().fit(m_state.probe.penalty, fold.trained))
                           : std::nullopt;
    auto foldPlan = planOfFold(plan(), fold);
    auto& group = *foldPlan.group;
    std::unique_ptr<Learner> learner;
    together(group, [&] { learner = makeLearner(foldPlan); });
    if (group.size() > 1) learner->join(group, group.gpuForEachRank);
    if (start) setOutputLayer(*learner, foldPlan.task->head(), *start);

    const auto observer = std::make_shared<FoldObserver>(
        m_trainer, fold, m_watcher,
        std::format("Cross-validating, fold {} of {}", m_state.foldsTrained + 1, plan().config.train.folds));
    if (!Trainer(foldPlan, *learner, {observer}, [](const Event&) {}, {.stop = m_watcher.stop}).run()) throw Stopped();
    // A run that is trained further keeps the logits that its earlier checkpoints were ranked by.
    for (const auto& [batches, logits] : observer->logitsByBatches)
        if (batches > m_trainer.batchesTrained()) keepOutOfFold(batches, fold.heldOut, logits);
    ++m_state.foldsTrained;
    m_trainer.notify(&Callback::onFoldEnd);
}

void OpeningStages::keepOutOfFold(std::int64_t batches, const RowNumbers& rows, const std::vector<float>& logits) {
    const auto width = std::ssize(logits) / std::ssize(rows);
    auto& kept = m_state.outOfFold[batches];
    kept.resize(plan().dataRows() * width);
    for (std::int64_t i = 0; i < std::ssize(rows); ++i)
        std::copy_n(logits.begin() + i * width, width, kept.begin() + rows[i] * width);
}

}
