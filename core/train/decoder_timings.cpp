#include "core/train/decoder_timings.h"

#include "core/base/timing.h"
#include "core/train/stand_ins.h"

#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

// The end of a row that would take too long to time, with its share of outputs. It has no fork.
Batch endOfRow(const Batch& row, std::int64_t tokens) {
    Batch end{.tokens = {row.tokens.end() - tokens, row.tokens.end()}, .offsets = {0, tokens}};
    const auto outputs = std::clamp<std::int64_t>(row.outputs() * tokens / std::ssize(row.tokens), 1, tokens);
    end.outputRows.resize(outputs);
    std::iota(end.outputRows.begin(), end.outputRows.end(), tokens - outputs);
    end.outputOffsets = {0, outputs};
    end.answers.resize(outputs);
    return end;
}

// The start of the first batch. Real rows have the real share of answers, and of a start in common.
Batch batchToTime(const Plan& plan, const Task& task, std::int64_t mostTokens) {
    const auto order = rowOrder(plan.train.size(), plan.config.seed, 0, true);
    const auto mostRows = std::min(plan.config.train.batchSize, plan.train.size());
    std::int64_t rows = 0;
    for (std::int64_t tokens = 0; rows < mostRows; ++rows) {
        tokens += plan.train.lengthOf(order[rows]);
        if (rows > 0 && tokens > mostTokens) break;
    }
    auto batch = task.batch(std::span(order).first(rows), 0);
    return std::ssize(batch.tokens) > 2 * mostTokens ? endOfRow(batch, mostTokens) : batch;
}

// The seconds for each token, when this many sequences are written at once.
double secondsToDecode(Learner& learner, std::int64_t sequences) {
    constexpr int steps = 3;
    const auto cache = learner.startSequences(true);
    std::vector<Extension> extensions;
    extensions.reserve(sequences);
    for (std::int64_t sequence = 0; sequence < sequences; ++sequence) extensions.push_back({sequence, {0}});
    double least = INFINITY;
    for (int step = 0; step < steps; ++step) least = std::min(least, secondsFor([&] { cache->extend(extensions); }));
    return least / static_cast<double>(sequences);
}

StepTimings timeStandIn(LearnerSpec spec, const Plan& plan, const Task& task, Batch batch, const Watcher& watcher) {
    for (auto* ids : {&batch.tokens, &batch.answers})
        for (auto& id : *ids) id %= spec.encoder.vocabulary;
    // A pair that has lost its fork has lost its pass without the adapters too.
    const bool lostFork = batch.forks.empty() && spec.training->loss.kind == LossKind::Preference;
    if (lostFork) spec.training->loss.kind = LossKind::CrossEntropy;
    const auto learner = makeStandIn(spec, plan.model.storedType);

    const auto tokens = static_cast<double>(batch.tokens.size());
    StepTimings timings;
    for (int round = 1; round <= 2; ++round) {  // the first round also allocates memory
        watcher.report({"Timing a step"});
        timings.training = secondsFor([&] { learner->accumulate(batch, 1, round); }) / tokens;
        timings.update = secondsFor([&] { learner->update(0, round); });
    }
    timings.prompt = secondsFor([&] { learner->answerLosses(batch); }) / tokens;
    timings.scoring = timings.prompt * task.passesPerMeasuredRow();
    if (lostFork) timings.training += timings.prompt;
    const auto valid = task.decodingWork(Split::Validation);
    const auto test = task.decodingWork(Split::Test);
    if (valid.newTokens + test.newTokens > 0)
        timings.decoding = secondsToDecode(*learner, std::max(valid.sequencesAtOnce, test.sequencesAtOnce));
    return timings;
}

}

StepTimings measureDecoderTimings(const Plan& plan, const Watcher& watcher) {
    if (plan.train.size() == 0) return {};
    const auto& decoder = plan.model.spec;
    const auto blockWeights = decoder.width * (3 * decoder.width + 3 * decoder.intermediate);
    const auto layers = std::min(decoder.layers, std::max<std::int64_t>(2, standInWeights / blockWeights));
    const auto vocabulary = std::min(decoder.vocabulary, standInWeights / decoder.width);
    const auto task = makeTask(plan);
    const auto batch =
        batchToTime(plan, *task, std::clamp<std::int64_t>(1024 * standInWeights / (layers * blockWeights), 128, 1024));

    const auto spec = learnerSpecOf(plan);
    const auto blocks = timeStandIn(withLayers(spec, layers), plan, *task, batch, watcher);
    const auto output = timeStandIn(withOnlyOutputLayer(spec, vocabulary), plan, *task, batch, watcher);
    const double perLayer = 1 / static_cast<double>(layers);
    const double frozen = static_cast<double>(plan.training.frozenLayers) * perLayer;
    const double trained = static_cast<double>(decoder.layers) * perLayer - frozen;
    const double table = static_cast<double>(decoder.vocabulary) / static_cast<double>(vocabulary);
    return {.training = trained * blocks.training + frozen * blocks.prompt + table * output.training,
            .scoring = (trained + frozen) * blocks.scoring + table * output.scoring,
            .update = trained * blocks.update + table * output.update,
            .prompt = (trained + frozen) * blocks.prompt,
            .decoding = (trained + frozen) * blocks.decoding + table * output.decoding};
}

}
