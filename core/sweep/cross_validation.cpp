#include "core/sweep/cross_validation.h"

#include "core/config/config_file.h"

#include <format>

namespace trainyard {

std::vector<Trial> foldTrialsOf(const Config& base, std::int64_t folds) {
    if (base.federation.enabled)
        throw base.errorAt("federation.enabled", "A federation cannot be cross-validated",
                           "Leave out the federation, to cross-validate on this site's rows");
    auto config = base;
    assign(config, std::format("data.fold_count={}", folds));
    config.data.valid.clear();
    config.data.validLayout.clear();
    config.train.folds = 0;
    return trialsOf(config, {.axes = {{"data.fold", std::format("1..{}", folds)}}});
}

Strings foldNoticesFor(const Config& base) {
    if (base.data.valid.empty()) return {};
    return {base.data.valid.filename().string() + " is not used, since each fold holds out some of the training rows"};
}

std::string addCrossValidation(RunQueue& queue, const Config& base, std::int64_t folds, const Watcher& watcher) {
    const auto trials = foldTrialsOf(base, folds);
    readPlannedData(trials.front().config, watcher);
    return queue.addSweep(base.runName(), trials, "crossval");
}

}
