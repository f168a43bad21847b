#include "core/tasks/regression/reading.h"

#include "core/base/files.h"
#include "core/data/columns.h"
#include "core/data/row_texts.h"
#include "core/tasks/regression/layout.h"
#include "core/tasks/regression/numbers.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

void appendScoredRows(const Table& table, const DataConfig& settings, Examples& rows, Strings& warnings) {
    const RowTexts texts(table, settings);
    const auto& column = table.columns[findColumn(table, settings.label.front(), "data.label")];
    const auto numbers = readNumbers(table, column);
    const auto before = rows.size();
    SkippedRows skipped;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (texts.skips(row, column, skipped)) continue;
        if (!numbers[row]) {
            skipped.add("with no number", table.lines[row]);
            continue;
        }
        rows.push_back(texts.at(row));
        rows.back().annotation = Annotation::of(*numbers[row]);
    }
    skipped.report(table.file, warnings);
    if (rows.size() == before)
        throw InputError({.file = table.file,
                          .cause = "No row has both a text and a number",
                          .remedy = "Check data.text and data.label"});
}

}

std::vector<double> trueValues(const Examples& rows) {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.push_back(trueValue(row));
    return values;
}

Dataset loadScoredDataset(TrainingFile& file) {
    const auto& config = file.config();
    Dataset dataset{.settings = config.data};
    auto& settings = dataset.settings;
    auto& warnings = dataset.warnings;
    auto tables = file.takeTables();
    for (auto& table : tables) settleScoreHeader(table, settings, warnings);
    settings = withScoreColumns(tables.front(), settings);
    if (tables.front().delimited) settings.header = tables.front().hasHeader;
    for (const auto& table : tables) {
        appendScoredRows(table, settings, dataset.train, warnings);
        dataset.skippedRows += std::ssize(table.lines);
    }
    dataset.skippedRows -= std::ssize(dataset.train);

    const double first = trueValue(dataset.train.front());
    if (!config.federation.enabled &&
        std::ranges::all_of(dataset.train, [&](const Example& row) { return trueValue(row) == first; }))
        throw InputError(
            {.key = "data.label",
             .cause = std::format("Every training row has the number {}, so there is nothing to learn", first),
             .remedy = "Check that data.label names the right column"});

    dataset.valid = settings.valid.empty() ? holdOut(dataset.train, 0, settings.validFraction, config.seed)
                                           : loadScoredRows(settings.valid, settings, warnings);
    if (!settings.test.empty()) dataset.test = loadScoredRows(settings.test, settings, warnings);
    return dataset;
}

Examples loadScoredRows(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings) {
    Examples rows;
    for (const auto& each : filesAt(file)) {
        auto table = readTable(each, settings);
        // Positions hold whether or not this file has a header, and its first row shows which.
        auto layout = settings;
        if (layout.header == false) layout.header.reset();
        settleScoreHeader(table, layout, warnings);
        appendScoredRows(table, withScoreColumns(table, settings), rows, warnings);
    }
    return rows;
}

Examples loadTextsToScore(const std::filesystem::path& file, DataConfig settings, Strings& warnings) {
    const auto first = filesAt(file).front();
    if (dataFormatOf(first) == ".txt" && settings.delimiter == "auto") settings.delimiter = "tab";
    if (!settings.text.empty() && settings.header != false) return loadTexts(file, settings, warnings);

    auto table = readTable(first, settings);
    if (!settings.text.empty()) {
        // The positions in a training file with no header say nothing about a file that names its text.
        const auto namesText = [&](const TableColumn& column) {
            return isTextName(table.delimited ? column.cells[0] : column.name);
        };
        if (settings.textPair || std::ranges::none_of(table.columns, namesText))
            return loadTexts(file, settings, warnings);
        const auto& named = *std::ranges::find_if(table.columns, namesText);
        settings.text = {std::string(trimmed(table.delimited ? named.cells[0] : named.name))};
        settings.header = true;
        return loadTexts(file, settings, warnings);
    }
    if (table.columns.size() > 1) {
        Strings reportedBelow;
        settleScoreHeader(table, settings, reportedBelow);
        settings = withTextColumns(table, settings);
        if (table.delimited) settings.header = table.hasHeader;
    }
    return loadTexts(file, settings, warnings);
}

}
