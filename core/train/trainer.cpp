#include "core/train/trainer.h"

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/comm/sharing.h"
#include "core/tasks/task_definition.h"
#include "core/tensor/tuples.h"
#include "core/train/opening_stages.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <set>
#include <utility>

namespace trainyard {

Error divergence(std::string cause) {
    return Error({.key = "optimizer.lr",
                  .cause = std::move(cause),
                  .remedy = "The learning rate is probably too high: lower optimizer.lr, warm up for longer, or set "
                            "optimizer.max_grad_norm"});
}

Trainer::Trainer(const Plan& plan, Learner& learner, Callbacks callbacks, EventSink sink, Watcher watcher,
                 UpdateSource* updates)
    : m_plan(plan), m_learner(&learner), m_callbacks(std::move(callbacks)), m_sink(std::move(sink)),
      m_watcher(std::move(watcher)), m_updates(updates), m_task(makeTask(plan)), m_rate(plan.scheduleSetup()),
      m_state{.threshold = plan.config.metrics.threshold},
      m_opening(std::make_unique<OpeningStages>(*this, m_state, m_watcher)) {
    std::set<std::string> names;
    for (const auto& callback : m_callbacks)
        if (!names.insert(callback->name()).second)
            throw std::invalid_argument("Two callbacks are named " + callback->name());
    notify(&Callback::onAfterTrainerInitialized);
}

Trainer::Trainer(const Plan& plan, UpdateSource& updates, TrainerState start, Callbacks callbacks, EventSink sink,
                 Watcher watcher)
    : m_plan(plan), m_callbacks(std::move(callbacks)), m_sink(std::move(sink)), m_watcher(std::move(watcher)),
      m_updates(&updates), m_rate(plan.scheduleSetup()), m_state(std::move(start)) {
    notify(&Callback::onAfterTrainerInitialized);
}

Trainer::~Trainer() = default;

bool Trainer::run() {
    setClock(m_state.seconds);
    bool finished = true;
    try {
        notify(&Callback::onTrainBegin);
        do runDeferred();
        while (advance());
    } catch (const Stopped&) {
        finished = false;
    }
    notify(finished ? &Callback::onTrainEnd : &Callback::onTrainStopped);
    runDeferred();
    return finished;
}

// Does one opening stage, batch, evaluation or epoch end. Only the state decides which, so a run can be saved between
// any two calls, unless the next batch has been started.
bool Trainer::advance() {
    agreeWithRanks();
    if (m_state.evaluationDue)
        evaluate();
    else if (m_state.batch == m_plan.steps.batchesPerEpoch)
        endEpoch();
    else if (m_next)
        trainBatch();
    else if (m_state.finishedEarly || m_state.step >= m_plan.steps.total)
        return false;
    else if (m_stopWanted)
        throw Stopped();
    else if (m_opening && m_opening->pending())
        m_opening->advance();
    else
        m_updates ? takeUpdate() : trainBatch();
    return true;
}

// Shares rank 0's decision to stop or finish. Ranks stop only between updates, when none has unapplied gradients.
// They have to sum and gather in the same order, so either all of them start a batch early or none does.
void Trainer::agreeWithRanks() {
    auto& group = *m_plan.group;
    const auto wishes = group.gather(
        {m_watcher.stop.stop_requested() ? 's' : ' ', m_state.finishedEarly ? 'f' : ' ', couldRunAhead() ? 'a' : ' '});
    const auto& orders = wishes.front();
    m_stopWanted = orders[0] == 's' && (group.size() == 1 || !withinWindow());
    m_state.finishedEarly = orders[1] == 'f';
    m_mayRunAhead = orders[0] != 's' && std::ranges::all_of(wishes, [](const auto& wish) { return wish[2] == 'a'; });
}

bool Trainer::couldRunAhead() const {
    return m_learner && m_learner->queuesWork() &&
           std::ranges::none_of(m_callbacks, &Callback::needsModelBetweenBatches);
}

bool Trainer::evaluatesAfter(std::int64_t batches, std::int64_t step, bool updates) const {
    const auto& settings = m_plan.config.train;
    if (step == m_plan.steps.total || divides(settings.evalEveryNBatches, batches)) return true;
    if (settings.evalEveryNSteps > 0) return updates && divides(settings.evalEveryNSteps, step);
    return batches == m_plan.steps.batchesPerEpoch;
}

// `index` counts the epoch's batches from 0, and `step` the updates before this batch.
Trainer::StartedBatch Trainer::startBatch(Batch batch, std::int64_t index, std::int64_t step) {
    const auto window = m_plan.config.train.gradientAccumulationSteps;
    const auto& saves = m_plan.config.checkpoint;
    const auto done = index + 1;
    const bool updates = divides(window, done) || done == m_plan.steps.batchesPerEpoch;
    const auto windowStart = index - index % window;
    StartedBatch started{.batch = std::move(batch),
                         .evaluates = evaluatesAfter(done, updates ? step + 1 : step, updates),
                         .windowMass = m_task->lossMass(rowsOfBatches(windowStart, windowStart + window))};
    started.maySave =
        started.evaluates || divides(saves.everyNBatches, done) || (updates && divides(saves.everyNSteps, step + 1));
    started.result = accumulateShare(started.batch, index, started.windowMass,
                                     updates           ? GradientSync::OnAllRanks
                                     : started.maySave ? GradientSync::OnFirstRank
                                                       : GradientSync::None);
    if (!updates) return started;
    started.learningRate = m_rate.at(step, m_state.epoch);
    started.gradientNorm = learner().startUpdate(started.learningRate, step + 1);
    return started;
}

// A GPU would stand idle while a batch's results are read and reported. So it gets the next batch first, if nothing
// needs the model in between.
bool Trainer::mayStartBatchAfter(const StartedBatch& current) const {
    const bool endsEpoch = m_state.batch + 1 == m_plan.steps.batchesPerEpoch;
    return m_mayRunAhead && !current.maySave && !endsEpoch;
}

void Trainer::trainBatch() {
    if (m_state.batch == 0) notify(&Callback::onTrainEpochBegin);
    const auto done = m_state.batch + 1;
    const auto rows = rowsOfBatches(m_state.batch, done);
    auto started = m_next ? std::move(*m_next) : StartedBatch{.batch = m_task->batch(rows, m_state.epoch)};
    m_next.reset();
    notify(&Callback::onTrainBatchBegin, started.batch);
    if (!started.result) started = startBatch(std::move(started.batch), m_state.batch, m_state.step);
    if (mayStartBatchAfter(started))
        m_next = startBatch(m_task->batch(rowsOfBatches(done, done + 1), m_state.epoch), done,
                            m_state.step + (started.gradientNorm ? 1 : 0));
    auto result = started.result();
    requireFinite(result.loss, "loss");

    const double mass = m_task->lossMass(rows);
    m_state.batch = done;
    m_state.windowLoss += mass / started.windowMass * result.loss;
    m_state.epochLoss += mass * result.loss;
    m_state.epochMass += mass;
    const auto outcomes = m_task->outcomesOf(std::move(result.logits), rows);
    keepOutcomes(outcomes, done - 1);
    BatchOutcome outcome{result.loss, std::ssize(rows), m_task->batchMetrics(outcomes, rows, m_state.threshold)};
    outcome.syncedBytes = result.syncedBytes;
    if (started.gradientNorm) outcome.update = finishUpdate(started);
    m_state.evaluationDue = started.evaluates;
    notify(&Callback::onTrainBatchEnd, outcome);
}

void Trainer::keepOutcomes(const std::vector<float>& outcomes, std::int64_t batch) {
    if (m_task->totalsSize() > 0) {
        m_task->addToTotals(m_state.epochTotals, outcomes, rowsOfBatches(batch, batch + 1),
                            std::ssize(rowsOfBatches(0, batch)), m_state.threshold);
        return;
    }
    auto& kept = m_state.epochLogits;
    kept.reserve(m_plan.train.size() * m_task->outcomesPerRow());  // growing would hold two copies
    kept.insert(kept.end(), outcomes.begin(), outcomes.end());
}

Results Trainer::epochMetrics(double loss) {
    if (m_task->totalsSize() > 0) return m_task->metricsOfTotals(m_state.epochTotals, loss);
    return m_task->epochMetrics(m_state.epochLogits, rowsOfBatches(0, m_state.batch), m_state.threshold, loss);
}

// Each rank trains on its share of the batch. The result is the whole batch's.
PendingResult<BatchResult> Trainer::accumulateShare(const Batch& batch, std::int64_t index, double windowMass,
                                                    GradientSync gradientSync) {
    auto& group = *m_plan.group;
    const auto rows = rowsOfBatches(index, index + 1);
    const double wholeMass = m_task->lossMass(rows);
    const auto dropoutKey =
        randomKey(m_plan.config.seed, RandomStream::Dropout, m_state.epoch * m_plan.steps.batchesPerEpoch + index);
    if (group.size() == 1) return learner().startAccumulating(batch, wholeMass / windowMass, dropoutKey);

    const auto [first, end] = shareOf(group, trainingRowsOf(batch));
    auto part = partOfTrainingRows(batch, first, end);
    part.gradientSync = gradientSync;
    const double mass = m_task->lossMass(rows.subspan(first, end - first));
    return [&group, mass, wholeMass, own = learner().startAccumulating(part, mass / windowMass, dropoutKey)] {
        auto result = own();
        const auto losses = gathered(group, std::vector{mass * result.loss});
        result.loss = std::accumulate(losses.begin(), losses.end(), 0.0) / wholeMass;
        result.logits = gathered(group, std::move(result.logits));
        return result;
    };
}

void Trainer::takeUpdate() {
    notify(&Callback::onTrainEpochBegin);
    notify(&Callback::onTrainBatchBegin, Batch());
    const auto outcome = m_updates->nextUpdate(*this);
    m_state.batch = 1;
    ++m_state.step;
    m_state.epochLoss = std::isfinite(outcome.loss) ? outcome.loss : 0;
    m_state.epochMass = std::isfinite(outcome.loss) ? 1 : 0;
    m_state.evaluationDue = true;
    notify(&Callback::onTrainBatchEnd, outcome);
}

Update Trainer::finishUpdate(const StartedBatch& started) {
    const double norm = started.gradientNorm();
    requireFinite(norm, "gradient");
    ++m_state.step;
    return {.loss = std::exchange(m_state.windowLoss, 0), .learningRate = started.learningRate, .gradientNorm = norm};
}

void Trainer::evaluate() {
    notify(&Callback::onEvaluateBegin);
    Results results;
    if (auto measured = m_plan.valid.size() > 0
                            ? m_task->measure(learner(), Split::Validation, m_state.threshold, m_watcher)
                            : measureOutOfFold(batchesTrained())) {
        m_state.threshold = measured->threshold;
        m_state.thresholds = std::move(measured->thresholds);
        m_state.calibration = std::move(measured->calibration);
        m_samples = std::move(measured->samples);
        mergeResults(results, measured->metrics, "valid_");
    } else if (m_updates) {
        results = m_updates->validation(*this);
    }
    if (m_plan.config.train.evalTest && m_plan.test.size() > 0)
        mergeResults(results, m_task->measureWith(learner(), Split::Test, m_state.rule(), m_watcher).metrics, "test_");
    const double loss = m_state.epochLoss / m_state.epochMass;
    if (m_updates)
        results.emplace_back("loss", loss);
    else if (m_state.batch == m_plan.steps.batchesPerEpoch || m_state.step == m_plan.steps.total)
        mergeResults(results, epochMetrics(loss));
    addDerived(results, m_plan.metrics.derived);
    if (m_plan.searchesThreshold()) results.emplace_back("threshold", m_state.threshold);

    m_state.evaluationDue = false;
    ++m_state.evaluations;
    m_state.results = results;
    m_state.resultsStep = m_state.step;
    mergeResults(m_state.latest, results);
    notify(&Callback::onEvaluateEnd, results);
}

std::optional<Measurement> Trainer::measureOutOfFold(std::int64_t batches) const {
    const auto logits = m_state.outOfFold.find(batches);
    if (logits == m_state.outOfFold.end()) return std::nullopt;
    return m_task->measureLogits(logits->second, rowOrder(m_plan.dataRows(), 0, 0, false), m_state.threshold);
}

void Trainer::endEpoch() {
    m_rate.epochEnded(m_state.results);
    notify(&Callback::onTrainEpochEnd);
    ++m_state.epoch;
    m_state.batch = 0;
    m_state.epochLoss = m_state.epochMass = 0;
    m_state.epochLogits.clear();
    m_state.epochTotals.clear();
}

void Trainer::runDeferred() {
    while (!m_deferred.empty())
        for (const auto& action : std::exchange(m_deferred, {})) action();
}

bool Trainer::withinWindow() const {
    return m_state.batch % m_plan.config.train.gradientAccumulationSteps != 0 &&
           m_state.batch != m_plan.steps.batchesPerEpoch;
}

std::span<const std::int64_t> Trainer::rowsOfBatches(std::int64_t first, std::int64_t end) {
    const auto& config = m_plan.config;
    const auto& foldRows = m_plan.foldRows;
    const auto batches = m_plan.steps.batchesPerEpoch;
    if (std::exchange(m_orderEpoch, m_state.epoch) != m_state.epoch) {
        // A fold has as many batches as the whole run, so its rows come round again if they are fewer than that.
        const auto count = foldRows.empty() ? m_plan.train.size() : std::max(std::ssize(foldRows), batches);
        m_order = rowOrder(count, config.seed, m_state.epoch, config.train.shuffle);
        if (!foldRows.empty())
            for (auto& row : m_order) row = foldRows[row % foldRows.size()];
        if (config.train.shuffle && m_task) m_task->arrange(m_order);
    }
    const auto rowAt = [&](std::int64_t batch) {
        const auto count = std::ssize(m_order);
        return std::min(foldRows.empty() ? batch * m_plan.steps.batchRows : batch * count / batches, count);
    };
    return std::span(m_order).subspan(rowAt(first), rowAt(end) - rowAt(first));
}

void Trainer::requireFinite(double value, const char* what) const {
    if (std::isfinite(value)) return;
    throw divergence(std::format("The {} is not finite ({}) at step {}", what, std::fabs(value), m_state.step + 1));
}

double Trainer::seconds() const {
    return m_secondsBefore + std::chrono::duration<double>(std::chrono::steady_clock::now() - m_clockStart).count();
}

void Trainer::setClock(double seconds) {
    m_secondsBefore = seconds;
    m_clockStart = std::chrono::steady_clock::now();
}

Json Trainer::saveState() {
    m_state.seconds = seconds();
    auto saved = toJson(m_state);
    saved["schedules"] = m_rate.state();
    saved["callbacks"] = Json::object();
    for (const auto& callback : m_callbacks)
        if (auto state = callback->onSaveCheckpoint(); !state.is_null())
            saved["callbacks"][callback->name()] = std::move(state);
    return saved;
}

void Trainer::restoreState(const Json& saved, std::vector<float> epochLogits,
                           std::map<std::int64_t, std::vector<float>> outOfFold, std::vector<double> epochTotals) {
    m_state = trainerStateFrom(saved);
    m_state.outOfFold = std::move(outOfFold);
    for (const auto& [batches, logits] : m_state.outOfFold)
        if (std::ssize(logits) != m_plan.dataRows() * m_task->outcomesPerRow())
            throw std::invalid_argument("its cross-validation does not fit the data");
    const auto parameters = learner().parameters();
    const auto bias = std::ranges::find(parameters, m_plan.task->head().outputBiasName(), &ParameterInfo::name);
    if (const auto shifts = std::ssize(m_state.calibration.shifts);
        shifts != 0 && (bias == parameters.end() || bias->shape != Shape{shifts}))
        throw std::invalid_argument("its calibration does not fit the labels");
    const auto outcomesUpTo = [&](std::int64_t batch) {
        return std::ssize(rowsOfBatches(0, batch)) * m_task->outcomesPerRow();
    };
    if (m_state.epoch < 0 || m_state.batch < 0 || m_state.batch > m_plan.steps.batchesPerEpoch ||
        (epochTotals.empty() ? std::ssize(epochLogits) != outcomesUpTo(m_state.batch)
                             : m_task->totalsSize() == 0 || std::ssize(epochTotals) < m_task->totalsSize()))
        throw std::invalid_argument("its place in the epoch does not fit the data");
    m_state.epochTotals = std::move(epochTotals);
    // The first release saved the outcomes however many they were, so they may have to be added up now.
    for (std::int64_t batch = 0; m_state.batch > batch && outcomesUpTo(batch + 1) <= std::ssize(epochLogits); ++batch)
        keepOutcomes({epochLogits.begin() + outcomesUpTo(batch), epochLogits.begin() + outcomesUpTo(batch + 1)}, batch);
    m_rate.restore(saved.at("schedules"));
    const auto& states = saved.at("callbacks");
    for (const auto& callback : m_callbacks)
        if (states.contains(callback->name())) callback->onLoadCheckpoint(states.at(callback->name()));
}

std::string Trainer::adoptStudy(std::vector<std::int64_t> findings) {
    auto summary = m_task->adoptStudy(findings);
    m_state.study = std::move(findings);
    return summary;
}

void Trainer::setExtensions(std::int64_t extensions) {
    if (std::exchange(m_state.extensions, extensions) == extensions) return;
    m_state.finishedEarly = false;
    m_state.foldsTrained = 0;  // they have to reach the new steps too
}

}
