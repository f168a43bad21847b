#pragma once

#include "core/data/labels.h"
#include "core/data/row_texts.h"

namespace trainyard {

// Reads a table's texts and labels, once the settings name their columns. Throws InputError.
class LabelReader {
public:
    LabelReader(const Table& table, const DataConfig& settings);

    bool hasFlagColumns() const { return m_labels.size() > 1; }
    bool hasLabelLists() const { return m_labels[0]->holdsLists; }
    Strings flagColumnNames() const;
    void collectLabels(std::set<std::string>& seen) const;
    void appendRows(const LabelSet& labels, Examples& rows, Strings& warnings) const;

private:
    std::vector<int> flagsSet(std::size_t row) const;
    std::vector<int> labelsNamed(std::size_t row, const LabelSet& labels, const LabelIndex& index) const;

    const Table& m_table;
    RowTexts m_texts;
    std::string m_separator;
    std::vector<const TableColumn*> m_labels;
};

}
