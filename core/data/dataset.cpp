#include "core/data/dataset.h"

#include "core/base/numbers.h"
#include "core/data/columns.h"
#include "core/data/labels.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

Table openTable(const fs::path& file, const DataConfig& settings, Strings& warnings) {
    auto table = readTable(file, settings);
    settleHeader(table, settings);
    warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
    return table;
}

std::string columnText(const Column& column) {
    const auto* name = std::get_if<std::string>(&column);
    return name ? inQuotes(*name) : std::to_string(std::get<std::int64_t>(column));
}

DataConfig withColumns(const Table& table, DataConfig settings) {
    const auto guess = guessColumns(table, settings);
    if (!settings.text) settings.text = referenceTo(table, guess.text);
    if (settings.label.empty()) settings.label = {referenceTo(table, guess.label)};
    if (!guess.certain)
        throw InputError(
            {.file = table.file,
             .key = "data.label",
             .cause = std::format("This has {} columns, and it is not clear which hold the text and the labels",
                                  table.columns.size()),
             .remedy = std::format("Set data.text and data.label, perhaps to {} and {}", columnText(*settings.text),
                                   columnText(settings.label[0]))});
    if (guess.text == guess.label)
        throw InputError({.key = "data.label",
                          .cause = "data.text and data.label are the same column",
                          .remedy = "Change one of them"});
    return settings;
}

// A table seen through the column settings.
class RowReader {
public:
    RowReader(const Table& table, const DataConfig& settings) : m_table(table), m_separator(settings.labelSeparator) {
        const auto column = [&](const Column& which, const char* key) {
            return &table.columns[findColumn(table, which, key)];
        };
        m_text = column(settings.text.value_or(0), "data.text");
        if (settings.textPair) m_pair = column(*settings.textPair, "data.text_pair");
        for (const auto& label : settings.label) m_labels.push_back(column(label, "data.label"));
    }

    bool hasFlagColumns() const { return m_labels.size() > 1; }
    bool hasLabelLists() const { return m_labels[0]->holdsLists; }

    Strings flagColumnNames() const {
        Strings names;
        for (const auto* column : m_labels)
            names.push_back(column->name.empty() ? std::to_string(column - m_table.columns.data()) : column->name);
        return names;
    }

    std::set<std::string> labelsSeen() const {
        std::set<std::string> seen;
        for (std::size_t row = 0; row < m_table.rows(); ++row)
            if (hasText(row) && !repeatsHeader(row))
                for (auto& label : labelsIn(m_labels[0]->cells[row], m_separator)) seen.insert(std::move(label));
        return seen;
    }

    Example unlabelled(std::size_t row) const {
        const auto text = [&](const TableColumn* column) {
            return column->holdsLists ? replaced(column->cells[row], listSeparator, " ") : column->cells[row];
        };
        return {.text = text(m_text),
                .pair = m_pair ? std::optional(text(m_pair)) : std::nullopt,
                .line = m_table.lines[row]};
    }

    Examples labelled(const LabelSet& labels, Strings& warnings) const {
        const LabelIndex index(labels);
        std::map<std::string, std::vector<std::int64_t>> skipped;
        Examples examples;
        for (std::size_t row = 0; row < m_table.rows(); ++row) {
            if (!hasText(row) || repeatsHeader(row)) {
                skipped[hasText(row) ? "repeating the header" : "with no text"].push_back(m_table.lines[row]);
                continue;
            }
            auto example = unlabelled(row);
            example.labels = hasFlagColumns() ? flagsSet(row) : labelsNamed(row, labels, index);
            if (!labels.multiLabel && example.labels.size() > 1)
                throw InputError({m_table.file, example.line, "task", "This row has several labels",
                                  "Set task to multi_label, or give it one label"});
            if (!labels.multiLabel && example.labels.empty())
                skipped["with no label"].push_back(example.line);
            else
                examples.push_back(std::move(example));
        }
        for (const auto& [reason, lines] : skipped)
            warnings.push_back(std::format("{}: skipped {} {}, the first on line {}", m_table.file.filename().string(),
                                           countOf(lines.size(), "row"), reason, lines.front()));
        if (examples.empty())
            throw InputError({.file = m_table.file,
                              .cause = "No row has both a text and a label",
                              .remedy = "Check data.text and data.label"});
        return examples;
    }

private:
    bool hasText(std::size_t row) const {
        return !trimmed(m_text->cells[row]).empty() || (m_pair && !trimmed(m_pair->cells[row]).empty());
    }

    // As where files have been joined end to end.
    bool repeatsHeader(std::size_t row) const {
        const auto isName = [&](const TableColumn* column) {
            return trimmed(replaced(column->cells[row], "\ufeff", "")) == column->name;
        };
        return m_table.delimited && m_table.hasHeader && isName(m_labels[0]) && isName(m_text);
    }

    std::vector<int> flagsSet(std::size_t row) const {
        std::vector<int> set;
        for (std::size_t i = 0; i < m_labels.size(); ++i) {
            const auto cell = trimmed(m_labels[i]->cells[row]);
            if (parseNumber(cell) == 1 || parseBoolean(cell) == true)
                set.push_back(static_cast<int>(i));
            else if (!cell.empty() && parseNumber(cell) != 0 && parseBoolean(cell) != false)
                throw InputError(
                    {m_table.file, m_table.lines[row], "data.label",
                     std::format("The label column {} holds {}", inQuotes(flagColumnNames()[i]), inQuotes(cell)),
                     "With a list of label columns, each cell has to be 0 or 1"});
        }
        return set;
    }

    std::vector<int> labelsNamed(std::size_t row, const LabelSet& labels, const LabelIndex& index) const {
        std::set<int> found;
        for (const auto& label : labelsIn(m_labels[0]->cells[row], m_separator)) {
            const auto position = index.find(label);
            if (!position)
                throw InputError({m_table.file, m_table.lines[row], "data.label_names",
                                  std::format("The label {} is not among those being trained: {}", inQuotes(label),
                                              listOf(labels.names)),
                                  "Correct it, or list every label in data.label_names"});
            found.insert(*position);
        }
        return {found.begin(), found.end()};
    }

    const Table& m_table;
    std::string m_separator;
    const TableColumn* m_text = nullptr;
    const TableColumn* m_pair = nullptr;
    std::vector<const TableColumn*> m_labels;
};

LabelSet labelsOfTraining(const RowReader& reader, const Config& config, const DataConfig& settings) {
    const bool several = reader.hasFlagColumns() || reader.hasLabelLists() || !settings.labelSeparator.empty();
    const bool multiLabel = config.task == "auto" ? several : config.task == "multi_label";
    if (!reader.hasFlagColumns()) return settleLabels(reader.labelsSeen(), multiLabel, settings);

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
        if (!file.empty() && !fs::is_regular_file(file, ignored))
            throw config.errorAt(key, std::format("{} is {}, and there is no such file", key, file.string()),
                                 "Correct the path; in a configuration it starts from that file's folder");
    }
}

}

Dataset loadDataset(const Config& config) {
    checkFilesExist(config);
    Dataset dataset{.settings = config.data};
    auto& settings = dataset.settings;
    auto& warnings = dataset.warnings;
    const auto table = openTable(settings.train, settings, warnings);
    settings = withColumns(table, settings);
    if (table.delimited) settings.header = table.hasHeader;
    if (config.task == "multi_label" && settings.labelSeparator.empty() && settings.label.size() == 1 &&
        !RowReader(table, settings).hasLabelLists())
        settings.labelSeparator = ",";

    const RowReader reader(table, settings);
    const auto& labels = dataset.labels = labelsOfTraining(reader, config, settings);
    dataset.train = reader.labelled(labels, warnings);
    dataset.skippedRows = std::ssize(table.lines) - std::ssize(dataset.train);
    dataset.valid = settings.valid.empty()
                        ? holdOut(dataset.train, labels.names.size(), settings.validFraction, config.seed)
                        : loadLabelledRows(settings.valid, settings, labels, warnings);
    if (!settings.test.empty()) dataset.test = loadLabelledRows(settings.test, settings, labels, warnings);

    std::ranges::copy(labelWarnings(labels), std::back_inserter(warnings));
    Strings unseen;
    const auto counts = labelCounts(dataset.train, labels.names.size());
    for (std::size_t label = 0; label < counts.size(); ++label)
        if (counts[label] == 0) unseen.push_back(labels.names[label]);
    if (!unseen.empty()) warnings.push_back(std::format("No training row has the label {}", listOf(unseen)));
    return dataset;
}

Examples loadLabelledRows(const fs::path& file, const DataConfig& settings, const LabelSet& labels, Strings& warnings) {
    const auto table = openTable(file, settings, warnings);
    if (settings.label.size() > 1 && settings.label.size() != labels.names.size())
        throw InputError({.key = "data.label",
                          .cause = std::format("data.label lists {} columns for {}", settings.label.size(),
                                               countOf(labels.names.size(), "label"))});
    return RowReader(table, withColumns(table, settings)).labelled(labels, warnings);
}

Examples loadTexts(const fs::path& file, const DataConfig& settings, Strings& warnings) {
    auto layout = settings;
    layout.label.clear();
    const bool isPlainText = lowerAscii(file.extension().string()) == ".txt" && layout.delimiter == "auto";
    if (isPlainText) layout.delimiter = "tab";  // commas in a list of sentences are punctuation
    auto table = readTable(file, layout);
    if (table.columns.size() == 1 && !layout.textPair) {
        const auto* name = layout.text ? std::get_if<std::string>(&*layout.text) : nullptr;
        const auto first = lowerAscii(trimmed(table.columns[0].cells[0]));
        layout.header = first == "text" || (name && first == lowerAscii(*name));
        layout.text = 0;
    }
    settleHeader(table, layout);
    warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
    if (!layout.text) layout.text = referenceTo(table, guessColumns(table, layout).text);

    const RowReader reader(table, layout);
    Examples rows;
    for (std::size_t row = 0; row < table.rows(); ++row) rows.push_back(reader.unlabelled(row));
    return rows;
}

}
