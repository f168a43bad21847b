#include "app/commands.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/config/config_file.h"
#include "core/curation/labelling_session.h"
#include "core/curation/listings.h"
#include "core/curation/model_suggestions.h"
#include "core/data/writers/output_checks.h"
#include "core/predict/model_settings.h"
#include "core/store/checkpoints.h"
#include "core/tasks/reading_choices.h"
#include "core/train/plan.h"
#include "core/train/planned_data.h"

#include <format>

namespace trainyard::app {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t usualShownSuspects = 20;
constexpr std::int64_t usualSuggestedRows = 50;

void checkKeepsConfigured(const fs::path& output, const Config& config) {
    checkKeepsInputs(output, inputFilesOf(config.data));
    checkKeepsInputs(output, {config.file});
}

// The texts come last, since they are the longest.
std::string listingText(const Listing& listing, std::size_t most) {
    const auto arranged = [&](const Strings& cells, bool isHeader) {
        Strings first;
        Strings texts;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const auto& name = listing.columns[i].name;
            if (name.starts_with("text"))
                texts.push_back(isHeader ? name : inQuotes(cells[i]));
            else if (name != "suspect")
                first.push_back(replaced(cells[i], listSeparator, ", "));
        }
        first.insert(first.end(), texts.begin(), texts.end());
        return first;
    };
    Strings header;
    header.reserve(listing.columns.size());
    for (const auto& column : listing.columns) header.push_back(column.name);
    std::vector<Strings> table{arranged(header, true)};
    for (std::size_t row = 0; row < std::min(most, listing.rows); ++row)
        table.push_back(arranged(listing.cellsOf(row), false));
    return table.size() > 1 ? formatTable(table, header.size()) : "";
}

// Without --json or --output it shows `shown` rows.
Reply replyForListing(const Listing& listing, std::size_t shown, const Options& options, Terminal& terminal) {
    if (!options.output.empty()) {
        listing.writeTo(options.output);
        terminal.say(std::format("Wrote {} to {}", countOf(listing.rows, "row"), options.output));
    }
    if (options.json) return {listing.json()};
    return {options.output.empty() ? listingText(listing, shown) : ""};
}

bool namesTrainedModel(const fs::path& path) {
    return isRunFolder(path) || isCheckpointFolder(path) || fs::exists(path / "config.json") ||
           fs::exists(path / "adapter_config.json");
}

Strings namedLabels(const Options& options) {
    Strings names;
    for (const auto& list : options.labelNames)
        for (const auto& name : split(list, ","))
            if (const std::string bare(trimmed(name)); !bare.empty() && std::ranges::count(names, bare) == 0)
                names.push_back(bare);
    return names;
}

struct SuggestedRows {
    Examples pool;
    LabelSet labels;
    std::vector<Suggestion> suggestions;
};

SuggestedRows suggestByModel(const Options& options, std::int64_t count, Strings& warnings, const Watcher& watcher) {
    if (!options.labelNames.empty())
        throw InputError({.cause = "A trained model has its own labels",
                          .remedy = "Leave out --labels, or name the run's configuration in place of the model"});
    LoadedModel model(options.subject, options.assignments, watcher);
    checkCanSuggest(model.task());
    warnings = model.warnings();
    std::ranges::move(checkAssignedSettings(model, ModelUse::PredictFile), std::back_inserter(warnings));
    const auto labelled = labelledDataOf(model, warnings, watcher);
    checkKeepsInputs(options.output, inputFilesOf(labelled.settings));

    SuggestedRows rows{.pool = model.readTexts(options.data, warnings), .labels = model.labels()};
    Strings ofChoice;
    rows.suggestions = suggestRows(model, rows.pool, labelled, count, ofChoice, watcher);
    if (rows.suggestions.empty() && !ofChoice.empty()) {
        ofChoice = {"The run has a label for every row of this file, so these are only the rows that it is unsure of"};
        rows.suggestions = suggestRows(model, rows.pool, {}, count, ofChoice, watcher);
    }
    std::ranges::move(ofChoice, std::back_inserter(warnings));
    return rows;
}

// The labelled rows that a probe starts from, and how the file to label is read.
Dataset startingRowsOf(Config& config, const Options& options, const Watcher& watcher) {
    if (!options.subject.empty()) {
        config = configOf(options);
        checkKeepsConfigured(options.output, config);
        auto dataset = readPlannedData(config, watcher);
        checkCanSuggest(dataset.task);
        return dataset;
    }
    if (namedLabels(options).size() < 2)
        throw InputError({.cause = "suggest needs a model, labelled rows, or the names of two labels or more",
                          .remedy = "Name a checkpoint or a data file, or give --labels NAME,NAME"});
    for (const auto& assignment : options.assignments) assign(config, assignment);
    if (config.task != "auto") checkCanSuggest(config.task);
    return {.labels = {.multiLabel = config.task == "multi_label"}, .settings = settingsWith({}, options.assignments)};
}

SuggestedRows suggestByProbe(const Options& options, std::int64_t count, Strings& warnings, const Watcher& watcher) {
    Config config;
    auto known = startingRowsOf(config, options, watcher);
    warnings = known.warnings;
    auto& names = known.labels.names;
    for (const auto& name : namedLabels(options))
        if (std::ranges::count(names, name) == 0) names.push_back(name);
    known.settings.labelNames = {.names = names};
    SuggestedRows rows{.pool = loadTexts(options.data, known.settings, warnings), .labels = known.labels};

    auto heldOut = std::move(known.valid);
    std::ranges::move(known.test, std::back_inserter(heldOut));
    LabellingSession session(std::make_shared<RowEmbedder>(config), known.labels, known.train, rows.pool, config.seed,
                             watcher, heldOut);
    std::ranges::copy(session.warnings(), std::back_inserter(warnings));
    rows.suggestions = session.next(count, watcher);
    return rows;
}

}

Reply auditCommand(const Options& options, Terminal& terminal) {
    terminal.warn(checkTableFormat(options.output, "an audit"));
    const auto config = configOf(options);
    if (config.task != "auto") checkCanAudit(config.task);
    checkKeepsConfigured(options.output, config);
    const auto rows = readCorrectedRows(config, terminal.watcher());
    const auto& dataset = rows.files()->dataset();
    checkCanAudit(dataset.task);
    terminal.warn(dataset.warnings);
    if (const auto applied = describe(rows.counts()); !applied.empty())
        terminal.say(std::format("Corrections: {}. Those rows are not listed again", applied));

    auto resolved = config;
    resolved.data = dataset.settings;
    RowEmbedder embedder(resolved);
    const auto audit = auditTrainingFile(rows, embedder, config.seed, terminal.watcher());
    terminal.warn(audit.warnings);
    terminal.say(std::format("Suspect: {} of {}", audit.suspects, countOf(audit.findings.size(), "row")));

    auto listing = listingOf(audit, rows);
    if (options.listedRows) listing.rows = std::min<std::size_t>(listing.rows, *options.listedRows);
    const auto shown = options.listedRows.value_or(std::min(usualShownSuspects, audit.suspects));
    if (shown < audit.suspects && !options.listedRows && !options.json && options.output.empty())
        terminal.say(std::format("These are the first {}. For more, give --rows N or --output FILE", shown));
    return replyForListing(listing, shown, options, terminal);
}

Reply suggestCommand(const Options& options, Terminal& terminal) {
    terminal.warn(checkTableFormat(options.output, "suggestions"));
    checkKeepsInputs(options.output, {options.data});
    const auto count = options.listedRows.value_or(usualSuggestedRows);
    const bool byModel = !options.subject.empty() && namesTrainedModel(options.subject);
    Strings warnings;
    const auto rows = (byModel ? suggestByModel : suggestByProbe)(options, count, warnings, terminal.watcher());
    terminal.warn(warnings);
    if (std::ssize(rows.suggestions) < count)
        terminal.say(std::format("The file has {} to label", countOf(rows.suggestions.size(), "different text")));
    return replyForListing(listingOf(rows.suggestions, rows.pool, rows.labels), count, options, terminal);
}

}
