#include "core/train/trainer.h"

#include "core/base/random.h"
#include "core/train/scoring.h"

#include <format>
#include <set>
#include <utility>

namespace trainyard {

Trainer::Trainer(const Plan& plan, Learner& learner, Callbacks callbacks, EventSink sink, Watcher watcher)
    : m_plan(plan), m_learner(learner), m_callbacks(std::move(callbacks)), m_sink(std::move(sink)),
      m_watcher(std::move(watcher)), m_rate(plan.scheduleSetup()), m_state{.threshold = plan.config.metrics.threshold} {
    std::set<std::string> names;
    for (const auto& callback : m_callbacks)
        if (!names.insert(callback->name()).second)
            throw std::invalid_argument("Two callbacks are named " + callback->name());
    notify(&Callback::onAfterTrainerInitialized);
}

bool Trainer::run() {
    setClock(m_state.seconds);
    notify(&Callback::onTrainBegin);
    bool finished = true;
    try {
        do runDeferred();
        while (advance());
    } catch (const Stopped&) {
        finished = false;
    }
    notify(finished ? &Callback::onTrainEnd : &Callback::onTrainStopped);
    runDeferred();
    return finished;
}

// The state alone says what comes next, so a run can be saved and resumed between any two of these.
bool Trainer::advance() {
    if (m_state.evaluationDue)
        evaluate();
    else if (m_state.batch == m_plan.steps.batchesPerEpoch)
        endEpoch();
    else if (m_state.finishedEarly || m_state.step >= m_plan.steps.total)
        return false;
    else
        trainBatch();
    return true;
}

void Trainer::trainBatch() {
    if (m_watcher.stop.stop_requested()) throw Stopped();
    const auto& settings = m_plan.config.train;
    const auto batches = m_plan.steps.batchesPerEpoch;
    if (m_state.batch == 0) notify(&Callback::onTrainEpochBegin);
    const auto rows = rowsOfBatches(m_state.batch, m_state.batch + 1);
    const auto batch = m_plan.train.batch(rows, m_plan.labelCount());
    notify(&Callback::onTrainBatchBegin, batch);

    const auto windowStart = m_state.batch - m_state.batch % settings.gradientAccumulationSteps;
    const double mass = lossMass(rows);
    const double share = mass / lossMass(rowsOfBatches(windowStart, windowStart + settings.gradientAccumulationSteps));
    const auto dropoutKey = randomKey(m_plan.config.seed, RandomStream::Dropout, batchesTrained());
    const auto result = m_learner.accumulate(batch, share, dropoutKey);
    requireFinite(result.loss, "loss");

    ++m_state.batch;
    m_state.windowLoss += share * result.loss;
    m_state.epochLoss += mass * result.loss;
    m_state.epochMass += mass;
    m_state.epochLogits.reserve(m_plan.train.size() * m_plan.labelCount());  // growing would hold two copies
    m_state.epochLogits.insert(m_state.epochLogits.end(), result.logits.begin(), result.logits.end());
    BatchOutcome outcome{result.loss, batch.rows(),
                         batchMetrics(scoresOf(result.logits, m_plan.train, rows, m_plan.labels), m_state.threshold)};
    if (!withinWindow()) outcome.update = applyUpdate();
    m_state.evaluationDue = m_state.batch == batches || m_state.step == m_plan.steps.total ||
                            (settings.evalEveryNBatches > 0 && m_state.batch % settings.evalEveryNBatches == 0);
    notify(&Callback::onTrainBatchEnd, outcome);
}

Update Trainer::applyUpdate() {
    const double rate = m_rate.at(m_state.step, m_state.epoch);
    const double norm = m_learner.update(rate, m_state.step + 1);
    requireFinite(norm, "gradient");
    ++m_state.step;
    return {.loss = std::exchange(m_state.windowLoss, 0), .learningRate = rate, .gradientNorm = norm};
}

void Trainer::evaluate() {
    notify(&Callback::onEvaluateBegin);
    const auto& settings = m_plan.config.metrics;
    Results results;
    if (m_plan.valid.size() > 0) {
        const auto scores = predictRows(m_learner, m_plan.valid, m_plan.labels, m_watcher, "Validating");
        if (m_plan.searchesThreshold())
            m_state.threshold = searchThreshold(scores, settings.thresholdSearch == "f1_macro").threshold;
        mergeResults(results, reportOn(scores, m_state.threshold, settings.topK).metrics, "valid_");
    }
    if (m_state.batch == m_plan.steps.batchesPerEpoch || m_state.step == m_plan.steps.total) {
        const auto scores = scoresOf(m_state.epochLogits, m_plan.train, rowsOfBatches(0, m_state.batch), m_plan.labels);
        mergeResults(results, reportOn(scores, m_state.threshold, settings.topK).metrics);
        mergeResults(results, {{"loss", m_state.epochLoss / m_state.epochMass}});
    }
    addDerived(results, m_plan.metrics.derived);
    if (m_plan.searchesThreshold()) results.emplace_back("threshold", m_state.threshold);

    m_state.evaluationDue = false;
    ++m_state.evaluations;
    m_state.results = results;
    m_state.resultsStep = m_state.step;
    mergeResults(m_state.latest, results);
    notify(&Callback::onEvaluateEnd, results);
}

void Trainer::endEpoch() {
    m_rate.epochEnded(m_state.results);
    notify(&Callback::onTrainEpochEnd);
    ++m_state.epoch;
    m_state.batch = 0;
    m_state.epochLoss = m_state.epochMass = 0;
    m_state.epochLogits.clear();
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
    if (std::exchange(m_orderEpoch, m_state.epoch) != m_state.epoch)
        m_order = rowOrder(m_plan.train.size(), config.seed, m_state.epoch, config.train.shuffle);
    const auto rowAt = [&](std::int64_t batch) {
        return std::min(batch * config.train.batchSize, m_plan.train.size());
    };
    return std::span(m_order).subspan(rowAt(first), rowAt(end) - rowAt(first));
}

// What a batch's mean loss was divided by. Weighing batches by it makes a window equal to one large batch.
double Trainer::lossMass(std::span<const std::int64_t> rows) const {
    const auto& loss = m_plan.training.loss;
    if (loss.multiLabel || loss.classWeights.empty()) return static_cast<double>(rows.size());
    double mass = 0;
    for (const auto row : rows) mass += loss.classWeights[m_plan.train.labelsOf(row).front()];
    return mass;
}

void Trainer::requireFinite(double value, const char* what) const {
    if (std::isfinite(value)) return;
    throw Error({.key = "optimizer.lr",
                 .cause = std::format("The {} is not finite ({}) at step {}", what, std::fabs(value), m_state.step + 1),
                 .remedy = "The learning rate is probably too high: lower optimizer.lr, warm up for longer, or set "
                           "optimizer.max_grad_norm"});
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

void Trainer::restoreState(const Json& saved, std::vector<float> epochLogits) {
    m_state = trainerStateFrom(saved);
    m_state.epochLogits = std::move(epochLogits);
    if (m_state.epoch < 0 || m_state.batch < 0 || m_state.batch > m_plan.steps.batchesPerEpoch ||
        std::ssize(m_state.epochLogits) != std::ssize(rowsOfBatches(0, m_state.batch)) * m_plan.labelCount())
        throw std::invalid_argument("its place in the epoch does not fit the data");
    m_rate.restore(saved.at("schedules"));
    const auto& states = saved.at("callbacks");
    for (const auto& callback : m_callbacks)
        if (states.contains(callback->name())) callback->onLoadCheckpoint(states.at(callback->name()));
}

void Trainer::setExtensions(std::int64_t extensions) {
    if (std::exchange(m_state.extensions, extensions) != extensions) m_state.finishedEarly = false;
}

}
