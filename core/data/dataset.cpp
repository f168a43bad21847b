#include "core/data/dataset.h"

#include "core/base/files.h"
#include "core/data/columns.h"
#include "core/tasks/classification/label_reader.h"
#include "core/tasks/generation/pairs.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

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
                for (const auto& table : openTables(file, settings, Purpose::Classification, repeated))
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

void checkFilesExist(const Config& config) {
    const auto& data = config.data;
    if (data.train.empty()) throw config.errorAt("data.train", "data.train is not set", "Name the file to train on");
    for (const auto& [key, file] : {std::pair{"data.train", data.train},
                                    {"data.valid", data.valid},
                                    {"data.test", data.test},
                                    {"data.label_names", data.labelNames.file}}) {
        std::error_code ignored;
        if (!file.empty() && !fs::exists(file, ignored))
            throw config.errorAt(key, std::format("{} is {}, and there is no such file", key, file.string()),
                                 "Correct the path; in a configuration it starts from that file's folder");
    }
}

// Where most labels have many rows, one with a single row is likely a slip, a row of totals or a spreadsheet's error.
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

Dataset loadLabelledDataset(const Config& config) {
    Dataset dataset{.settings = config.data};
    auto& settings = dataset.settings;
    auto& warnings = dataset.warnings;
    const auto tables = openTables(settings.train, settings, Purpose::Classification, warnings);
    const auto& first = tables.front();
    settings = withColumns(first, settings);
    if (first.delimited) settings.header = first.hasHeader;
    if (config.task == "multi_label" && settings.labelSeparator.empty() && settings.label.size() == 1 &&
        !LabelReader(first, settings).hasLabelLists())
        settings.labelSeparator = ",";

    const auto& labels = dataset.labels = labelsOfTraining(tables, config, settings);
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

Dataset loadSplits(const Config& config) {
    checkFilesExist(config);
    return config.generates() ? loadPairDataset(config) : loadLabelledDataset(config);
}

// The first file that it has is read in the training file's place, to settle the columns.
Dataset loadHeldOutOnly(const Config& config) {
    auto stand = config;
    auto& data = stand.data;
    const bool validates = !data.valid.empty();
    if (!validates && data.test.empty()) {
        Dataset none{.labels = settleLabels({}, config.task == "multi_label", data), .settings = data};
        none.settings.train.clear();
        return none;
    }
    data.train = validates ? data.valid : data.test;
    checkFilesExist(stand);
    (validates ? data.valid : data.test).clear();
    data.validFraction = 0;
    auto dataset = loadSplits(stand);
    (validates ? dataset.valid : dataset.test).swap(dataset.train);
    (validates ? dataset.settings.valid : dataset.settings.test).swap(dataset.settings.train);
    return dataset;
}

void appendTexts(const fs::path& file, DataConfig layout, Examples& rows, Strings& warnings) {
    const auto purpose = layout.target ? Purpose::Generation : Purpose::Classification;
    layout.label.clear();
    layout.target.reset();
    const bool isPlainText = lowerAscii(file.extension().string()) == ".txt" && layout.delimiter == "auto";
    if (isPlainText) layout.delimiter = "tab";  // commas in a list of sentences are punctuation
    auto table = readTable(file, layout);
    if (table.columns.size() == 1 && layout.sources().size() <= 1) {
        const auto* name = layout.text.empty() ? nullptr : std::get_if<std::string>(&layout.text.front());
        const auto first = lowerAscii(trimmed(table.columns[0].cells[0]));
        layout.header = first == "text" || (name && first == lowerAscii(*name));
        layout.text = {0};
    }
    settleHeader(table, layout, purpose);
    warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
    if (layout.text.empty()) layout.text = {referenceTo(table, guessColumns(table, layout).text)};

    const RowTexts texts(table, layout);
    for (std::size_t row = 0; row < table.rows(); ++row) rows.push_back(texts.at(row));
}

}

Dataset loadDataset(const Config& config) {
    return config.coordinates() ? loadHeldOutOnly(config) : loadSplits(config);
}

void relabel(Dataset& dataset, const Strings& names) {
    const LabelIndex index({.names = names});
    std::vector<int> numbers;
    for (const auto& name : dataset.labels.names) numbers.push_back(index.find(name).value());
    for (auto* rows : {&dataset.train, &dataset.valid, &dataset.test}) {
        for (auto& row : *rows) {
            for (auto& label : row.labels) label = numbers[label];
            std::ranges::sort(row.labels);
        }
    }
    dataset.labels.byPosition = dataset.labels.byPosition && dataset.labels.names == names;
    dataset.labels.names = names;
}

Examples loadLabelledRows(const fs::path& file, const DataConfig& settings, const LabelSet& labels, Strings& warnings) {
    if (settings.label.size() > 1 && settings.label.size() != labels.names.size())
        throw InputError({.key = "data.label",
                          .cause = std::format("data.label lists {} columns for {}", settings.label.size(),
                                               countOf(labels.names.size(), "label"))});
    Examples rows;
    for (const auto& table : openTables(file, settings, Purpose::Classification, warnings))
        LabelReader(table, withColumns(table, settings)).appendRows(labels, rows, warnings);
    return rows;
}

Examples loadTexts(const fs::path& file, const DataConfig& settings, Strings& warnings) {
    Examples rows;
    for (const auto& each : filesAt(file)) appendTexts(each, settings, rows, warnings);
    return rows;
}

}
