#include "core/predict/held_out.h"

#include "core/config/config_file.h"
#include "core/formats/safetensors.h"
#include "core/store/checkpoints.h"
#include "core/tasks/loading.h"
#include "core/train/run_identity.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Throws InputError if the data has changed since the run.
Dataset datasetOfRun(const RunInfo& info) {
    const auto config = configFrom(info.settings);
    try {
        checkSameFiles(info, config);
    } catch (const InputError& error) {
        throw InputError({.cause = error.problem().cause, .remedy = "Name a labelled file to score it on"});
    }
    return loadDataset(config);
}

}

std::optional<fs::path> runOf(const fs::path& checkpoint) {
    auto run = checkpoint.parent_path().parent_path();
    if (!isCheckpointFolder(checkpoint) || !isRunFolder(run) ||
        readRunInfo(run).id != readCheckpointInfo(checkpoint).runId)
        return std::nullopt;
    return run;
}

std::vector<Split> splitsOf(const fs::path& checkpoint) {
    std::vector<Split> splits;
    const auto run = runOf(checkpoint);
    if (!run) return splits;
    const auto data = configFrom(readRunInfo(*run).settings).data;
    if (!data.valid.empty() || (data.validFraction > 0 && !data.train.empty()) ||
        fs::exists(checkpoint / outOfFoldFile))
        splits.push_back(Split::Validation);
    if (!data.test.empty()) splits.push_back(Split::Test);
    return splits;
}

Examples heldOutRows(const fs::path& checkpoint, Split split) {
    Examples rows;
    if (const auto run = runOf(checkpoint)) {
        const auto info = readRunInfo(*run);
        auto dataset = datasetOfRun(info);
        // A federation's model has the labels of all its sites, and so numbers them differently.
        if (configFrom(info.settings).federation.enabled)
            if (const auto labels = headLabels(openModel(checkpoint.string(), "", {}));
                !labels.empty() && !dataset.labels.names.empty())
                relabel(dataset, labels);
        rows = std::move(split == Split::Test ? dataset.test : dataset.valid);
    }
    if (rows.empty())
        throw InputError({.file = checkpoint,
                          .cause = "This model has no held-out rows of its own",
                          .remedy = "Name a labelled file to score it on"});
    return rows;
}

std::shared_ptr<const ScoreReport> evaluateHeldOut(LoadedModel& model, Split split, const Watcher& watcher) {
    const auto file = model.folder() / outOfFoldFile;
    const auto run = runOf(model.folder());
    if (split == Split::Test || !run || !fs::exists(file))
        return model.evaluate(std::make_shared<const Examples>(heldOutRows(model.folder(), split)), watcher);
    const auto rows = std::make_shared<const Examples>(datasetOfRun(readRunInfo(*run)).train);
    const auto tensors = readSafetensors(file);
    auto report = tensors.contains(outOfFoldTensor)
                      ? model.predictor().evaluateLogits(rows, toFloats(tensors.at(outOfFoldTensor)))
                      : nullptr;
    if (!report) throw InputError({.file = file, .cause = "This does not fit the run's rows"});
    return report;
}

}
