#include "core/tasks/classification/label_checks.h"

#include "core/base/numbers.h"
#include "core/data/column_shapes.h"
#include "core/data/columns.h"
#include "core/data/labels.h"
#include "core/data/list_cells.h"

#include <cmath>
#include <format>

namespace trainyard {
namespace {

constexpr std::size_t fewestRowsToJudge = 20;

// Also with a decimal comma or a percent sign.
std::optional<double> numberInLabel(std::string_view name) {
    if (name.ends_with('%')) name.remove_suffix(1);
    return parseNumber(replaced(trimmed(name), ",", "."));
}

// Such as 2,5 and 4,0. Pairs of label numbers would not all fall on the steps of a scale.
bool areRatingsWithDecimalCommas(const Strings& names) {
    return std::ranges::all_of(names, [](const std::string& name) {
        const auto number = numberInLabel(name);
        return name.find(',') != std::string::npos && number && std::fmod(*number, 0.25) == 0;
    });
}

// The brackets have to match, since pandas names an interval (0, 5].
bool isInBrackets(std::string_view name) {
    const auto isIn = [&](char first, char last) { return name.starts_with(first) && name.ends_with(last); };
    return isIn('[', ']') || isIn('(', ')') || isIn('{', '}');
}

std::string withoutBrackets(const std::string& name) {
    return isInBrackets(name) ? name.substr(1, name.size() - 2) : name;
}

// labelWarnings reports a label whose parts are all labels too. Here the parts need only recur.
void warnOfJoinedLabels(const Strings& names, Strings& warnings) {
    static const Strings reportedElsewhere{",", ";", "|"};
    static const Strings wide{"、", "，", "；", "｜"};
    const std::set<std::string> whole(names.begin(), names.end());
    std::set<std::string> known;
    for (const auto& name : names) known.insert(withoutBrackets(name));
    const auto isWhole = [&](const std::string& part) { return whole.contains(part); };
    const auto isKnown = [&](const std::string& part) { return known.contains(part); };
    for (const std::string separator : {",", ";", "|", "、", "，", "；", "｜", "#", "+", "/", "&", "\n", "\t", " "}) {
        const bool isReported = std::ranges::count(reportedElsewhere, separator) > 0;
        const bool isUsual = isReported || std::ranges::count(wide, separator) > 0;
        std::map<std::string, std::size_t> labelsWithPart;
        std::string joined;
        for (const auto& name : names) {
            const auto parts = labelsIn(withoutBrackets(name), separator);
            if (parts.size() < 2) continue;
            if (isReported && std::ranges::all_of(labelsIn(name, separator), isWhole)) return;
            const auto recurs = [&](const std::string& part) { return ++labelsWithPart[part] > 1 || isKnown(part); };
            if (std::ranges::all_of(parts, isKnown) || (isUsual && std::ranges::count_if(parts, recurs) > 0))
                joined = name;
        }
        if (joined.empty()) continue;
        warnings.push_back(std::format("{} counts as one label. If it is several, set {}", inQuotes(joined),
                                       isInBrackets(joined) ? "task to multi_label and data.label_format to lists"
                                                            : "data.label_separator to " + inQuotes(separator)));
        return;
    }
}

// Whether it warned.
bool warnOfObjects(const Strings& names, Strings& warnings) {
    const auto found = std::ranges::find_if(names, [](const std::string& name) {
        const auto value = isInBrackets(name) ? parseLiteral(name) : std::nullopt;
        return value && !value->empty() && (value->is_object() || value->front().is_object());
    });
    if (found == names.end()) return false;
    warnings.push_back(
        inQuotes(*found) +
        " counts as one label, with its keys. Save only the labels' names in a column, and name that in data.label");
    return true;
}

// What pandas and spreadsheets write for a value that is missing or could not be worked out, such as #REF!.
bool isMissingValueMark(const std::string& name) {
    const bool isFormulaError = name.starts_with('#') && (name.ends_with('!') || name.ends_with('?')) &&
                                std::ranges::none_of(name, [](char each) { return each >= 'a' && each <= 'z'; });
    return isFormulaError || name == "#N/A" || name == "#NV" || name == "<NA>" || lowerAscii(name) == "nan";
}

// NA or None may be a class among words, but hardly among numbers.
void warnOfMissingValues(const Strings& names, Strings& warnings) {
    static const std::set<std::string> words{"na",      "n/a", "n.a.", "null", "none", "nil",
                                             "missing", "\\n", "-",    "?",    "."};
    const auto mayBeMissing = [](const std::string& name) {
        return isMissingValueMark(name) || words.contains(lowerAscii(name));
    };
    const auto isValue = [](const std::string& name) {
        return numberInLabel(name) || lowerAscii(name) == "true" || lowerAscii(name) == "false";
    };
    const auto values = std::ranges::count_if(names, isValue);
    const bool restAreValues = values > 1 && values + std::ranges::count_if(names, mayBeMissing) == std::ssize(names);
    for (const auto& name : names)
        if (restAreValues ? mayBeMissing(name) : isMissingValueMark(name))
            warnings.push_back(inQuotes(name) + " counts as a label. If those rows have none, leave their cells empty");
}

void warnOfScores(const Strings& names, Strings& warnings) {
    constexpr std::size_t mostClasses = 10;
    const auto isPercentage = [](const std::string& name) { return name.ends_with('%') && numberInLabel(name); };
    const auto isScore = [&](const std::string& name) {
        const auto number = numberInLabel(name);
        return number && (*number != std::floor(*number) || isPercentage(name));
    };
    if (names.size() > mostClasses && std::ranges::count_if(names, isScore) * 3 > std::ssize(names))
        warnings.push_back(std::format("The {} labels look like scores, and each counts as a class of its own. To "
                                       "learn a number, {}set task to regression",
                                       names.size(),
                                       std::ranges::any_of(names, isPercentage) ? "save them with no % and " : ""));
}

void checkLabelsRepeat(const Config& config, Dataset& dataset) {
    const auto& names = dataset.labels.names;
    const auto counts = labelCounts(dataset.train, names.size());
    const auto used = names.size() - std::ranges::count(counts, 0);
    if (dataset.train.size() < fewestRowsToJudge || used * 2 <= dataset.train.size()) return;
    const bool areSentences = holdsProse({.cells = names});
    const auto cause = std::format("There are {} labels for {} rows{}", used, dataset.train.size(),
                                   areSentences ? ", and they look like sentences" : "");
    if (areSentences && config.task == "auto" && config.data.label.empty())
        throw config.errorAt("task", cause,
                             "Set task to generation to learn to write them, or to single_label if they are classes");
    dataset.warnings.push_back(cause + (areSentences ? ". To learn to write them, name their column in data.target"
                                                     : ". Check that data.label names the right column"));
}

void warnOfLabelsOnEveryRow(Dataset& dataset) {
    const auto& rows = dataset.train;
    const auto counts = labelCounts(rows, dataset.labels.names.size());
    Strings everywhere;
    for (std::size_t label = 0; label < counts.size(); ++label)
        if (counts[label] == std::ssize(rows)) everywhere.push_back(dataset.labels.names[label]);
    if (!everywhere.empty() && rows.size() > 1)
        dataset.warnings.push_back(
            std::format("Every training row has the label {}, so there is nothing to learn about "
                        "it. Check data.label, data.label_separator and data.label_format",
                        listOf(everywhere)));
    const auto hasOne = [](const Example& row) { return row.labels.size() == 1; };
    if (rows.size() >= fewestRowsToJudge && counts.size() > 1 && std::ranges::all_of(rows, hasOne))
        dataset.warnings.emplace_back("Every training row has exactly one label. If that always holds, set task to "
                                      "single_label");
}

void warnOfOddNames(const LabelSet& labels, Strings& warnings) {
    warnOfMissingValues(labels.names, warnings);
    warnOfScores(labels.names, warnings);
    const bool areObjects = warnOfObjects(labels.names, warnings);
    if (!labels.multiLabel && !areObjects && !areRatingsWithDecimalCommas(labels.names))
        warnOfJoinedLabels(labels.names, warnings);
}

// If most labels have many rows, one with a single row is probably a typo, a row of totals or a spreadsheet error.
void warnOfFewRows(const Dataset& dataset, Strings& warnings) {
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
    if (!unseen.empty()) warnings.push_back("No training row has the label " + listOf(unseen));
    const auto common = std::ranges::count_if(trained, [](std::int64_t rows) { return rows >= manyRows; });
    if (!lone.empty() && common * 2 > std::ssize(names))
        warnings.push_back(std::format("Only one row has the label {}. Check that it is meant", listOf(lone)));
}

}

void warnOfCountingFromOne(const std::set<std::string>& seen, Dataset& dataset) {
    const auto& names = dataset.labels.names;
    const auto isPast0 = [](const std::string& label) { return parseInteger(label) > 0; };
    if (!dataset.labels.byPosition || dataset.settings.labelsCountFromOne || names.size() < 2 ||
        !std::ranges::all_of(seen, isPast0))
        return;
    dataset.warnings.push_back(std::format("No row has the label 0, so the labels may count from 1. Here 1 is {}; if "
                                           "it means {}, set data.labels_count_from_one to true",
                                           inQuotes(names[1]), inQuotes(names[0])));
}

void checkLabelsAreLikely(const Config& config, Dataset& dataset) {
    checkLabelsRepeat(config, dataset);
    warnOfOddNames(dataset.labels, dataset.warnings);
    if (dataset.labels.multiLabel) warnOfLabelsOnEveryRow(dataset);
}

void warnOfRareLabels(Dataset& dataset) { warnOfFewRows(dataset, dataset.warnings); }

Strings warningsOfLabels(const Dataset& dataset) {
    Strings warnings;
    if (!dataset.train.empty()) warnOfOddNames(dataset.labels, warnings);
    std::ranges::copy(labelWarnings(dataset.labels), std::back_inserter(warnings));
    if (!dataset.train.empty()) warnOfFewRows(dataset, warnings);
    return warnings;
}

}
