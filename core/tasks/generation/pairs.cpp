#include "core/tasks/generation/pairs.h"

#include "core/base/random.h"
#include "core/data/column_checks.h"
#include "core/data/columns.h"
#include "core/data/held_out_files.h"
#include "core/data/row_texts.h"
#include "core/data/validation_split.h"

#include <cmath>
#include <format>
#include <numeric>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostSources = 16;

void appendPairs(const Table& table, const DataConfig& settings, Examples& rows, Strings& warnings) {
    const RowTexts texts(table, settings);
    const auto& target = table.columns[findColumn(table, *settings.target, "data.target")];
    SkippedRows skipped;
    const auto before = rows.size();
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (texts.skips(row, target, skipped)) continue;
        auto example = texts.at(row);
        example.targets = labelsIn(target.cells[row], "");
        if (example.targets.empty())
            skipped.add("with no target", example.line);
        else
            rows.push_back(std::move(example));
    }
    skipped.report(table.file, warnings);
    if (rows.size() == before)
        throw MissingAnswers({.file = table.file,
                              .cause = "No row has both a source and a target",
                              .remedy = "Check data.text and data.target"});
}

// A source's rows stay together, or the model would be scored on what it was trained on.
Examples holdOutSources(Examples& rows, const DataConfig& settings, std::int64_t seed) {
    const double fraction = settings.validFraction;
    if (fraction <= 0) return {};
    std::map<Strings, std::size_t> numbers;
    std::vector<std::size_t> sourceOf;
    for (const auto& row : rows) {
        const auto sources = row.sources();
        auto key = settings.readsAsFirstRelease() ? Strings(sources.begin(), sources.end()) : Strings{likenessOf(row)};
        sourceOf.push_back(numbers.emplace(std::move(key), numbers.size()).first->second);
    }
    std::vector<std::int64_t> places(numbers.size());
    std::iota(places.begin(), places.end(), 0);
    shuffle(places, randomKey(seed, RandomStream::Split, 0));
    const auto wanted = std::min<std::int64_t>(
        std::max(1LL, std::llround(fraction * static_cast<double>(places.size()))), std::ssize(places) - 1);
    Examples kept;
    Examples held;
    for (std::size_t row = 0; row < rows.size(); ++row)
        (places[sourceOf[row]] < wanted ? held : kept).push_back(std::move(rows[row]));
    rows = std::move(kept);
    return held;
}

}

DataConfig withPairColumns(const Table& table, DataConfig settings) {
    std::vector<std::size_t> free(table.columns.size());
    std::iota(free.begin(), free.end(), 0);
    const auto unclear = [&](const std::string& key, const char* what) {
        Strings names;
        for (std::size_t i = 0; i < table.columns.size(); ++i)
            names.push_back(table.hasHeader ? table.columns[i].name : std::to_string(i));
        return InputError(
            {.file = table.file,
             .key = key,
             .cause = std::format("It is not clear which of the columns {} is the {}", listOf(names), what),
             .remedy = names.size() < 2 ? "If it has two, set data.delimiter" : "Set " + key});
    };
    const auto named = [&](bool (*isKnown)(std::string_view)) {
        auto found = free;
        std::erase_if(found, [&](std::size_t column) { return !isKnown(table.columns[column].name); });
        return found;
    };
    for (const auto& source : settings.sources()) std::erase(free, findColumn(table, source, "data.text"));
    if (!settings.target) {
        auto choices = named(isTargetName);
        if (choices.size() != 1 && !free.empty() && free.size() == (settings.text.empty() ? 2U : 1U))
            choices = {free.back()};
        if (choices.size() != 1) throw unclear("data.target", "target");
        settings.target = referenceTo(table, choices.front());
    }
    const auto target = findColumn(table, *settings.target, "data.target");
    if (std::erase(free, target) == 0)
        throw InputError(
            {.key = "data.target", .cause = "data.target is a source too", .remedy = "Name another column"});
    if (settings.text.empty()) {
        // ERNIE-kit's layout: every column but tgt and knowledge is a source.
        const bool allOthers = table.columns[target].name == "tgt";
        if (allOthers)
            std::erase_if(free, [&](std::size_t column) { return table.columns[column].name == "knowledge"; });
        const auto choices = allOthers || free.size() == 1 ? free : named(isTextName);
        if (choices.empty() || (choices.size() > 1 && !allOthers)) throw unclear("data.text", "source");
        for (const auto column : choices) settings.text.push_back(referenceTo(table, column));
    }
    if (settings.sources().size() > mostSources)
        throw InputError({.key = "data.text",
                          .cause = std::format("There are {} source columns, and the limit is {}",
                                               settings.sources().size(), mostSources)});
    return settings;
}

Examples loadPairs(const fs::path& file, const DataConfig& settings, Strings& warnings) {
    Examples rows;
    for (const auto& table : openTables(file, settings, Answers::Texts, warnings))
        appendPairs(table, withPairColumns(table, settings), rows, warnings);
    return rows;
}

Dataset loadPairDataset(TrainingFile& file) {
    const auto& config = file.config();
    Dataset dataset{.settings = config.data};
    auto& settings = dataset.settings;
    auto& warnings = dataset.warnings;
    auto tables = file.takeTables();
    settleHeaders(tables, settings, Answers::Texts, warnings);
    settings = withPairColumns(tables.front(), settings);
    if (tables.front().delimited) settings.header = tables.front().hasHeader;
    settings.trainingHeader = headerToRemember(tables.front(), settings);
    warnOfColumns(tables.front(), settings, warnings);
    for (const auto& table : tables) {
        appendPairs(table, settings, dataset.train, warnings);
        dataset.skippedRows += std::ssize(table.lines);
    }
    dataset.skippedRows -= std::ssize(dataset.train);
    const auto load = [&](const fs::path& path, const DataConfig& layout) { return loadPairs(path, layout, warnings); };
    dataset.valid = !settings.valid.empty() ? loadHeldOutFiles(settings, Split::Validation, warnings, load)
                    : settings.fold > 0     ? holdOutForValidation(dataset.train, 0, config, warnings)
                                            : holdOutSources(dataset.train, settings, config.seed);
    dataset.test = loadHeldOutFiles(settings, Split::Test, warnings, load);
    for (auto* rows : {&dataset.train, &dataset.valid, &dataset.test}) *rows = withOneTargetEach(std::move(*rows));
    return dataset;
}

}
