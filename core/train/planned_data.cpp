#include "core/train/planned_data.h"

#include "core/config/config_file.h"
#include "core/tasks/correcting.h"
#include "core/tasks/loading.h"
#include "core/train/auto_recipe.h"
#include "core/train/plan.h"

namespace trainyard {
namespace {

// The share is chosen before any correction, so that corrections never move a row to another split.
Dataset readPlannedSplits(const Config& config, const Watcher& watcher) {
    auto dataset = loadUncorrectedDataset(config, watcher);
    auto resplit = config;
    resplit.data.validFraction = validationShareFor(config, dataset);
    if (resplit.data.validFraction == config.data.validFraction) return dataset;
    dataset = {};  // so that the rows are not held twice
    return loadUncorrectedDataset(resplit);
}

}

Dataset readPlannedData(const Config& config, const Watcher& watcher) {
    return locatingErrors(config, [&] { return withCorrections(readPlannedSplits(config, watcher), config); });
}

std::shared_ptr<const FileRows> readFileRows(const Config& config, const Watcher& watcher) {
    return locatingErrors(config, [&] {
        return std::make_shared<const FileRows>(fileRowsOf(readPlannedSplits(config, watcher), config));
    });
}

CorrectedRows readCorrectedRows(const Config& config, const Watcher& watcher) {
    const auto files = readFileRows(config, watcher);
    return CorrectedRows(files, correctionsFor(config, files->correctionsFile()));
}

}
