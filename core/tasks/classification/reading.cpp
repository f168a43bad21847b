#include "core/tasks/classification/reading.h"

#include "core/data/column_checks.h"
#include "core/data/columns.h"
#include "core/data/held_out_files.h"
#include "core/data/validation_split.h"
#include "core/tasks/classification/former_labels.h"
#include "core/tasks/classification/label_checks.h"
#include "core/tasks/classification/label_columns.h"
#include "core/tasks/classification/label_reader.h"

#include <algorithm>
#include <format>
#include <set>

namespace trainyard {
namespace {

bool listsNames(const DataConfig& data) { return !data.labelNames.file.empty() || !data.labelNames.names.empty(); }

// The settings as the run stores them, so that it reads every file in the same way later.
DataConfig settledFor(const Table& training, const Config& config, Strings& warnings) {
    auto settings = withLabelColumns(training, config.data, warnings);
    if (training.delimited) settings.header = training.hasHeader;
    settings.trainingHeader = headerToRemember(training, settings);
    if (settings.label.size() > 1) return settings;
    if (settings.labelFormat == "auto" && !settings.readsAsFirstRelease())
        settings.labelFormat =
            likelyLabelFormat(training.columns[findColumn(training, settings.label[0], "data.label")], config);
    const LabelReader reader(training, settings);
    if (config.task == "multi_label" && settings.labelSeparator.empty() && !reader.hasLabelLists() &&
        !reader.hasFlags())
        settings.labelSeparator = ",";
    return settings;
}

LabelSet labelsOfFlags(const LabelReader& reader, bool multiLabel, const Config& config, DataConfig settings) {
    const auto flags = reader.flagColumnNames();
    if (!listsNames(settings)) settings.labelNames.names = flags;
    auto labels = settleLabels({}, multiLabel, settings);
    if (labels.names.size() != flags.size())
        throw config.errorAt("data.label_names",
                             std::format("data.label_names has {} for {} {}", countOf(labels.names.size(), "name"),
                                         flags.size(), reader.hasFlagColumns() ? "label columns" : "flags a row"),
                             "Give one name for each");
    return labels;
}

void settleTrainingLabels(const std::vector<Table>& tables, const Config& config, Dataset& dataset) {
    auto settings = dataset.settings;
    const LabelReader reader(tables.front(), settings);
    const bool several =
        reader.hasFlags() || (reader.hasLabelLists() && !reader.wrapsLoneLabels()) || !settings.labelSeparator.empty();
    const bool multiLabel = config.task == "auto" ? several : config.task == "multi_label";
    if (reader.hasFlags()) {
        dataset.labels = labelsOfFlags(reader, multiLabel, config, settings);
        return;
    }
    std::set<std::string> seen;
    for (const auto& table : tables) LabelReader(table, settings).collectLabels(seen);
    // Another site may train a label that this one has only in its held-out files.
    for (const auto split : {Split::Validation, Split::Test})
        if (Strings repeated; config.federation.enabled)
            forEachHeldOutFile(settings, split, repeated, [&](const auto& file, const DataConfig& layout) {
                for (const auto& table : openTables(file, layout, Answers::Labels, repeated))
                    LabelReader(table, layout).collectLabels(seen);
            });
    if (!listsNames(settings)) settings.labelNames.names = reader.classNames();
    dataset.labels = settleLabels(seen, multiLabel, settings);
    if (reader.classNames().empty()) warnOfCountingFromOne(seen, dataset);
}

}

Dataset loadLabelledDataset(TrainingFile& file) {
    const auto& config = file.config();
    Dataset dataset;
    auto& warnings = dataset.warnings;
    auto tables = file.takeTables();
    settleHeaders(tables, config.data, Answers::Labels, warnings);
    const auto& settings = dataset.settings = settledFor(tables.front(), config, warnings);
    warnOfColumns(tables.front(), settings, warnings);

    settleTrainingLabels(tables, config, dataset);
    const auto& labels = dataset.labels;
    dataset.task = classificationName(labels);
    if (!config.federation.enabled) checkEnoughLabels(labels);
    for (const auto& table : tables) {
        LabelReader(table, settings).appendRows(labels, dataset.train, warnings);
        dataset.skippedRows += std::ssize(table.lines);
    }
    dataset.skippedRows -= std::ssize(dataset.train);
    if (!config.coordinates()) checkLabelsAreLikely(config, dataset);

    const auto load = [&](const auto& path, const DataConfig& layout) {
        return loadLabelledRows(path, layout, labels, warnings);
    };
    dataset.valid = settings.valid.empty() ? holdOutForValidation(dataset.train, labels.names.size(), config, warnings)
                                           : loadHeldOutFiles(settings, Split::Validation, warnings, load);
    dataset.test = loadHeldOutFiles(settings, Split::Test, warnings, load);

    std::ranges::copy(labelWarnings(labels), std::back_inserter(warnings));
    if (!config.coordinates()) warnOfRareLabels(dataset);
    return dataset;
}

Examples loadLabelledRows(const std::filesystem::path& file, const DataConfig& settings, const LabelSet& labels,
                          Strings& warnings) {
    if (!labels.formerNames.empty())
        return readByFormerNames(labels, file, warnings, [&](const LabelSet& inFile, Strings& itsWarnings) {
            return loadLabelledRows(file, settings, inFile, itsWarnings);
        });
    if (settings.label.size() > 1 && settings.label.size() != labels.names.size())
        throw InputError({.key = "data.label",
                          .cause = std::format("data.label lists {} columns for {}", settings.label.size(),
                                               countOf(labels.names.size(), "label"))});
    Examples rows;
    for (const auto& table : openTables(file, settings, Answers::Labels, warnings))
        LabelReader(table, withLabelColumns(table, settings, warnings)).appendRows(labels, rows, warnings);
    return rows;
}

void proposeLabelColumns(Table table, DataConfig& data) {
    settleHeader(table, data);
    data = guessLabelColumns(table, data).settings;
    if (table.delimited) data.header = table.hasHeader;
    if (data.label.size() > 1) return;
    const auto& column = table.columns[findColumn(table, data.label[0], "data.label")];
    if (!column.holdsLists && likelyLabelFormat(column, {.data = data}) == "labels")
        data.labelSeparator = likelySeparator(column.cells);
}

}
