#include "core/session/previewer.h"

#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/data/columns.h"
#include "core/session/data_basis.h"
#include "core/tasks/choice.h"
#include "core/tasks/data_location.h"
#include "core/train/base_model.h"
#include "core/train/memory_check.h"
#include "core/train/overview.h"
#include "core/train/rehearsal.h"

namespace trainyard {
namespace {

constexpr std::size_t previewedRows = 200;

// Some settings, and when the files that they name were last written.
Facts withStamps(const Config& config, Facts basis) {
    basis.merge(dataFileStampsOf(config));
    std::error_code absent;
    const auto corrections = correctionsFileOf(config, config.data.train);
    basis["corrections"] =
        std::to_string(std::filesystem::last_write_time(corrections, absent).time_since_epoch().count());
    return basis;
}

// The data files and the settings that decide how they are read, with those whose keys start with any of `more`.
Facts basisOf(const Config& config, Strings more = {}) {
    return withStamps(config, dataSettingsOf(config, std::move(more)));
}

RowsPreview readFirstRows(Config config, const Watcher& watcher) {
    locateSplits(config, watcher);
    TrainingFile file(config);
    RowsPreview preview{chooseTask(file).task->previewTable(file)};
    auto& table = preview.table;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        Config choice;
        choice.data.text = {referenceTo(table, i)};
        preview.columnChoices.push_back(displayValue(choice, fieldFor("data.text")));
    }
    table.lines.resize(std::min(table.rows(), previewedRows));
    for (auto& column : table.columns) {
        column.cells.resize(table.rows());
        for (auto& cell : column.cells) cell = replaced(cell, listSeparator, ", ");
    }
    return preview;
}

}

RowsPreview Previewer::rows(const Config& config, const Watcher& watcher) {
    if (config.data.train.empty()) return {};
    return m_rows.get(basisOf(config, {config.task == "auto" ? "model.base" : "task"}),
                      [&] { return readFirstRows(config, watcher); });
}

const Dataset& Previewer::datasetFor(const Config& config, const Watcher& watcher) {
    const auto basis = withStamps(config, splitSettingsOf(config));
    return m_dataset.get(basis, [&] { return readPlannedData(config, watcher); });
}

DataPreview Previewer::data(const Config& config, const Watcher& watcher) {
    const auto& dataset = datasetFor(config, watcher);
    m_profile.get(m_dataset.basis, [&] { return profileOf(dataset); });
    DataPreview preview{m_profile.value, dataset.settings, countSteps(config, std::ssize(dataset.train)),
                        nullptr,         dataset.warnings, m_dataset.value};
    preview.usesAutoRecipe = usesAutoRecipe(config, dataset.task);
    preview.base = baseFor(config, dataset.task);
    preview.runNeedsWeights = !taskNamed(dataset.task).needsDecoder();
    if (!preview.usesAutoRecipe && config.schedule.type != "noam" && config.schedule.second != "noam")
        preview.rates = std::make_shared<Series>(ratePreview(config, preview.steps, 0));
    return preview;
}

RunPreview Previewer::run(const Config& config, bool mayTime, const Watcher& watcher) {
    const auto& dataset = datasetFor(config, watcher);
    const auto kept =
        std::make_shared<Plan>(makePlan(config, watcher, {.dataset = &dataset, .postponesWeights = true}));
    auto& plan = *kept;
    m_lengths.get(basisOf(config, {"model.base", "model.chat_template"}),
                  [&] { return uncutLengthsOf(plan, dataset.train, watcher); });
    watcher.report({"Loading the model"});
    Rehearsal rehearsal(plan);
    RunPreview preview{std::make_shared<Series>(ratePreview(plan.config, plan.steps, plan.model.spec.width)),
                       m_lengths.value,
                       plan.config.data.maxLength,
                       diskNeeded(plan, rehearsal.parameters()),
                       std::nullopt,
                       plan.warnings,
                       plan.steps,
                       plan.choices,
                       plan.suggestedBase,
                       plan.config.train.folds,
                       static_cast<std::uintmax_t>(memoryNeeded(plan).total()),
                       kept};
    const auto basis = basisOf(config, {"model.", "optimizer.type", "train.batch_size", "train.device",
                                        "train.precision", "train.recompute", "train.threads"});
    if (mayTime || m_timings.basis == basis)
        preview.seconds = estimateSeconds(plan, m_timings.get(basis, [&] { return rehearsal.timings(watcher); }));
    return preview;
}

}
