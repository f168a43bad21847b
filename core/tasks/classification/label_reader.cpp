#include "core/tasks/classification/label_reader.h"

#include "core/base/numbers.h"
#include "core/data/columns.h"

#include <format>

namespace trainyard {

LabelReader::LabelReader(const Table& table, const DataConfig& settings)
    : m_table(table), m_texts(table, settings), m_separator(settings.labelSeparator) {
    for (const auto& label : settings.label) m_labels.push_back(&table.columns[findColumn(table, label, "data.label")]);
}

Strings LabelReader::flagColumnNames() const {
    Strings names;
    for (const auto* column : m_labels)
        names.push_back(column->name.empty() ? std::to_string(column - m_table.columns.data()) : column->name);
    return names;
}

void LabelReader::collectLabels(std::set<std::string>& seen) const {
    SkippedRows reportedLater;
    for (std::size_t row = 0; row < m_table.rows(); ++row)
        if (!m_texts.skips(row, *m_labels[0], reportedLater))
            for (auto& label : labelsIn(m_labels[0]->cells[row], m_separator)) seen.insert(std::move(label));
}

void LabelReader::appendRows(const LabelSet& labels, Examples& rows, Strings& warnings) const {
    const LabelIndex index(labels);
    const auto before = rows.size();
    SkippedRows skipped;
    for (std::size_t row = 0; row < m_table.rows(); ++row) {
        if (m_texts.skips(row, *m_labels[0], skipped)) continue;
        auto example = m_texts.at(row);
        example.labels = hasFlagColumns() ? flagsSet(row) : labelsNamed(row, labels, index);
        if (!labels.multiLabel && example.labels.size() > 1)
            throw InputError({m_table.file, example.line, "task", "This row has several labels",
                              "Set task to multi_label, or give it one label"});
        if (!labels.multiLabel && example.labels.empty())
            skipped.add("with no label", example.line);
        else
            rows.push_back(std::move(example));
    }
    skipped.report(m_table.file, warnings);
    if (rows.size() == before)
        throw InputError({.file = m_table.file,
                          .cause = "No row has both a text and a label",
                          .remedy = "Check data.text and data.label"});
}

std::vector<int> LabelReader::flagsSet(std::size_t row) const {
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

std::vector<int> LabelReader::labelsNamed(std::size_t row, const LabelSet& labels, const LabelIndex& index) const {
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

}
