#include "core/tasks/classification/reading.h"

#include "core/data/columns.h"
#include "core/tasks/classification/label_reader.h"

#include <algorithm>
#include <format>
#include <set>

namespace trainyard {
namespace {

std::string columnText(const Column& column) {
    const auto* name = std::get_if<std::string>(&column);
    return name ? inQuotes(*name) : std::to_string(std::get<std::int64_t>(column));
}

DataConfig withColumns(const Table& table, DataConfig settings) {
    if (settings.text.size() > 1)
        throw InputError({.key = "data.text",
                          .cause = "data.text lists several columns, which only generation takes",
                          .remedy = "Name one, and a second in data.text_pair"});
    const auto guess = guessColumns(table, settings);
    if (settings.text.empty()) settings.text = {referenceTo(table, guess.text)};
    if (settings.label.empty()) settings.label = {referenceTo(table, guess.label)};
    if (!guess.certain)
        throw InputError(
            {.file = table.file,
             .key = "data.label",
             .cause = std::format("This has {} columns, and it is not clear which hold the text and the labels",
                                  table.columns.size()),
             .remedy = std::format("Set data.text and data.label, perhaps to {} and {}", columnText(settings.text[0]),
                                   columnText(settings.label[0]))});
    if (guess.text == guess.label)
        throw InputError({.key = "data.label",
                          .cause = "data.text and data.label are the same column",
                          .remedy = "Change one of them"});
    return settings;
}

LabelSet labelsOfTraining(const std::vector<Table>& tables, const Config& config, const DataConfig& settings) {
    const LabelReader reader(tables.front(), settings);
    const bool several = reader.hasFlagColumns() || reader.hasLabelLists() || !settings.labelSeparator.empty();
    const bool multiLabel = config.task == "auto" ? several : config.task == "multi_label";
    if (!reader.hasFlagColumns()) {
        std::set<std::string> seen;
        for (const auto& table : tables) LabelReader(table, settings).collectLabels(seen);
        // Another site may train a label that this one has only in its held-out files.
        for (const auto& file : {settings.valid, settings.test})
            if (Strings repeated; config.federation.enabled && !file.empty())
                for (const auto& table : openTables(file, settings, Answers::Labels, repeated))
                    LabelReader(table, settings).collectLabels(seen);
        return settleLabels(seen, multiLabel, settings);
    }

    auto named = settings;
    if (named.labelNames.file.empty() && named.labelNames.names.empty())
        named.labelNames.names = reader.flagColumnNames();
    auto labels = settleLabels({}, multiLabel, named);
    if (labels.names.size() != settings.label.size())
        throw config.errorAt("data.label_names",
                             std::format("data.label_names has {} for {} label columns",
                                         countOf(labels.names.size(), "name"), settings.label.size()),
                             "Give one name for each column");
    return labels;
}

// If most labels have many rows, one with a single row is probably a typo, a row of totals or a spreadsheet error.
void warnOfRareLabels(Dataset& dataset) {
    constexpr std::int64_t manyRows = 4;
    const auto& names = dataset.labels.names;
    const auto trained = labelCounts(dataset.train, names.size());
    const auto held = labelCounts(dataset.valid, names.size());
    Strings unseen;
    Strings lone;
    for (std::size_t label = 0; label < names.size(); ++label) {
        if (trained[label] == 0) unseen.push_back(names[label]);
        if (trained[label] == 1 && held[label] == 0) lone.push_back(names[label]);
    }
    if (!unseen.empty()) dataset.warnings.push_back("No training row has the label " + listOf(unseen));
    const auto common = std::ranges::count_if(trained, [](std::int64_t rows) { return rows >= manyRows; });
    if (!lone.empty() && common * 2 > std::ssize(names))
        dataset.warnings.push_back(std::format("Only one row has the label {}. Check that it is meant", listOf(lone)));
}

// A separator is likely if the pieces of some cell each stand alone in other cells.
std::string likelySeparator(const Strings& cells) {
    const std::set<std::string> whole(cells.begin(), cells.end());
    for (const auto* separator : {",", ";", "|"}) {
        for (const auto& cell : whole) {
            const auto parts = labelsIn(cell, separator);
            if (parts.size() > 1 && std::ranges::all_of(parts, [&](const auto& part) { return whole.contains(part); }))
                return separator;
        }
    }
    return "";
}

}

Dataset loadLabelledDataset(TrainingFile& file) {
    const auto& config = file.config();
    Dataset dataset{.settings = config.data};
    auto& settings = dataset.settings;
    auto& warnings = dataset.warnings;
    auto tables = file.takeTables();
    settleHeaders(tables, settings, Answers::Labels, warnings);
    const auto& first = tables.front();
    settings = withColumns(first, settings);
    if (first.delimited) settings.header = first.hasHeader;
    if (config.task == "multi_label" && settings.labelSeparator.empty() && settings.label.size() == 1 &&
        !LabelReader(first, settings).hasLabelLists())
        settings.labelSeparator = ",";

    const auto& labels = dataset.labels = labelsOfTraining(tables, config, settings);
    dataset.task = classificationName(labels);
    if (!config.federation.enabled) checkEnoughLabels(labels);
    for (const auto& table : tables) {
        LabelReader(table, settings).appendRows(labels, dataset.train, warnings);
        dataset.skippedRows += std::ssize(table.lines);
    }
    dataset.skippedRows -= std::ssize(dataset.train);
    dataset.valid = settings.valid.empty()
                        ? holdOut(dataset.train, labels.names.size(), settings.validFraction, config.seed)
                        : loadLabelledRows(settings.valid, settings, labels, warnings);
    if (!settings.test.empty()) dataset.test = loadLabelledRows(settings.test, settings, labels, warnings);

    std::ranges::copy(labelWarnings(labels), std::back_inserter(warnings));
    if (!config.coordinates()) warnOfRareLabels(dataset);
    return dataset;
}

Examples loadLabelledRows(const std::filesystem::path& file, const DataConfig& settings, const LabelSet& labels,
                          Strings& warnings) {
    if (settings.label.size() > 1 && settings.label.size() != labels.names.size())
        throw InputError({.key = "data.label",
                          .cause = std::format("data.label lists {} columns for {}", settings.label.size(),
                                               countOf(labels.names.size(), "label"))});
    Examples rows;
    for (const auto& table : openTables(file, settings, Answers::Labels, warnings))
        LabelReader(table, withColumns(table, settings)).appendRows(labels, rows, warnings);
    return rows;
}

void proposeLabelColumns(Table table, DataConfig& data) {
    settleHeader(table, data);
    const auto guess = guessColumns(table, data);
    data.text = {referenceTo(table, guess.text)};
    data.label = {referenceTo(table, guess.label)};
    data.labelSeparator = likelySeparator(table.columns[guess.label].cells);
    if (table.delimited) data.header = table.hasHeader;
}

}
