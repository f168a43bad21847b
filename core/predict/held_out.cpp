#include "core/predict/held_out.h"

#include "core/config/config_file.h"
#include "core/store/checkpoints.h"
#include "core/tasks/loading.h"
#include "core/train/run_identity.h"

namespace trainyard {

namespace fs = std::filesystem;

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
    if (!data.valid.empty() || (data.validFraction > 0 && !data.train.empty())) splits.push_back(Split::Validation);
    if (!data.test.empty()) splits.push_back(Split::Test);
    return splits;
}

Examples heldOutRows(const fs::path& checkpoint, Split split) {
    Examples rows;
    if (const auto run = runOf(checkpoint)) {
        const auto info = readRunInfo(*run);
        const auto config = configFrom(info.settings);
        try {
            checkSameFiles(info, config);
        } catch (const InputError& error) {
            throw InputError({.cause = error.problem().cause, .remedy = "Name a labelled file to score it on"});
        }
        auto dataset = loadDataset(config);
        // A federation's model has the labels of all its sites, and so numbers them differently.
        if (config.federation.enabled)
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

}
