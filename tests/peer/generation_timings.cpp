#include "core/base/timing.h"
#include "core/config/config_file.h"
#include "core/tasks/generation/training.h"
#include "core/train/plan.h"
#include "tests/backend/uncached_decoding.h"
#include "tests/peer/timings.h"

namespace trainyard::tests {

// Trains on a few batches, then decodes some validation sources with the cache and without it.
Json timeGeneration(const Json& request) {
    auto plan = makePlan(loadConfig(request.at("config").get<std::string>(), request.value("set", Strings())), {});
    const auto learner = makeLearner(plan);
    const auto& generation = dynamic_cast<const GenerationPlan&>(*plan.task);
    const auto& infilling = generation.infilling();
    const auto& references = generation.referencesOf(Split::Validation);
    std::vector<std::int64_t> rows;
    const std::size_t count = request.value("sources", 16);
    rows.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        rows.push_back(references.firstRows[i * references.firstRows.size() / count]);
    const auto sources = infilling.sourceBatch(references.rows, rows);
    std::vector<std::int64_t> positions;
    positions.reserve(sources.rows());
    for (std::int64_t row = 0; row < sources.rows(); ++row)
        positions.push_back(infilling.firstTargetPosition(sources.lengthOf(row)));

    std::vector<TokenIds> cached;
    std::vector<TokenIds> uncached;
    const auto withCache = [&] {
        cached = beamSearch(*learner->startDecoding(sources), positions, infilling.search());
    };
    withCache();  // the first also pays for the memory
    const double cachedSeconds = secondsFor(withCache);
    const double uncachedSeconds = secondsFor([&] {
        UncachedDecoding decoding(*learner, {infilling.tokenizer().mask, plan.config.generation.targetType}, sources);
        uncached = beamSearch(decoding, positions, infilling.search());
    });
    double written = 0;
    for (const auto& tokens : cached) written += static_cast<double>(tokens.size() + 1);

    const auto order = rowOrder(plan.train.size(), plan.config.seed, 0, true);
    const auto task = makeTask(plan);
    double trained = 0;
    double trainingSeconds = 0;
    for (std::int64_t step = 0; step < 10; ++step) {
        const auto own = std::span(order).subspan(step * plan.steps.batchRows, plan.steps.batchRows);
        const double seconds = secondsFor([&] {
            learner->accumulate(task->batch(own, 0), 1, step);
            learner->update(0, step + 1);
        });
        if (step < 2) continue;
        trainingSeconds += seconds;
        for (const auto row : own) trained += static_cast<double>(plan.train.lengthOf(row));
    }
    return {{"training_tokens_per_second", trained / trainingSeconds},
            {"cached_tokens_per_second", written / cachedSeconds},
            {"uncached_tokens_per_second", written / uncachedSeconds},
            {"ratio", uncachedSeconds / cachedSeconds},
            {"same_outputs", cached == uncached}};
}

}
