#include "core/data/corrected_table.h"

#include "core/base/numbers.h"
#include "core/data/column_shapes.h"
#include "core/data/columns.h"
#include "core/data/row_texts.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

// For each row of a table, the row of CorrectedRows whose answer it is to have.
using RowsOfTable = std::vector<std::optional<std::size_t>>;

// Writes the answers of a classifier's or a regression's rows into their cells.
class AnswerCells {
public:
    AnswerCells(SourceTable& source, const CorrectedRows& rows, const RowsOfTable& rowOf)
        : m_table(source.table), m_layout(source.layout), m_rows(rows), m_labels(rows.labels()), m_rowOf(rowOf) {}

    void write(Strings& warnings) {
        if (m_layout.label.size() > 1) {
            writeFlagColumns();
            return;
        }
        auto& column = m_table.columns[findColumn(m_table, m_layout.label.at(0), "data.label")];
        const bool rewritesAll = needsEveryCellWritten(column);
        m_writesPositions =
            !rewritesAll && m_labels.byPosition && std::ranges::all_of(firstCells(column), [](const std::string& cell) {
                return cell.find_first_not_of("0123456789.,;|[] \x1f") == std::string::npos;
            });
        for (std::size_t at = 0; at < m_rowOf.size(); ++at)
            if (const auto row = m_rowOf[at]; row && (rewritesAll || isChanged(*row)))
                column.cells[at] = cellOf(*row, column);
        column.classNames.clear();
        // Lists of one label each, as from fastText's lines, would be read back as rows with any number of labels.
        const auto hasSeveral = [](const std::string& cell) { return cell.find(listSeparator) != std::string::npos; };
        if (m_rows.files()->answerKind() == AnswerKind::Label && std::ranges::none_of(column.cells, hasSeveral))
            column.holdsLists = false;
        if (m_layout.labelFormat == "flags" && !m_labels.formerNames.empty())
            warnings.push_back("The flags in the copy stand for " + listOf(m_labels.names, m_labels.names.size()));
    }

private:
    // Numbers that stand for labels cannot stay beside names, nor decimal commas beside points.
    bool needsEveryCellWritten(const TableColumn& column) const {
        if (m_rows.files()->answerKind() == AnswerKind::Number)
            return std::ranges::any_of(column.cells,
                                       [](const std::string& cell) { return cell.find(',') != std::string::npos; });
        return m_layout.labelFormat == "flags" || (!column.classNames.empty() && m_layout.labelFormat != "verbatim") ||
               (m_labels.byPosition && !m_labels.formerNames.empty());
    }

    bool isChanged(std::size_t row) const {
        return m_rows.isAdded(row) || m_rows.answerOf(row) != m_rows.files()->answerOf(m_rows.original(row));
    }

    std::string cellOf(std::size_t row, const TableColumn& column) const {
        if (m_layout.labelFormat == "flags" && m_rows.files()->answerKind() != AnswerKind::Number) {
            Strings flags(m_labels.names.size(), "0");
            for (const int label : m_rows.labelsOf(row)) flags[label] = "1";
            return column.holdsLists ? join(flags, listSeparator) : "[" + join(flags, ", ") + "]";
        }
        auto items = m_rows.answerOf(row);
        if (m_writesPositions) {
            items.clear();
            for (const int label : m_rows.labelsOf(row))
                items.push_back(std::to_string(label + (m_layout.labelsCountFromOne == true ? 1 : 0)));
        }
        if (column.holdsLists) return join(items, listSeparator);
        if (m_layout.labelFormat == "lists") return std::string(trimmed(jsonText(items, -1)));
        return join(items, m_layout.labelSeparator);
    }

    // A label keeps the first column that has been merged into it, and a new label gets one at the end.
    void writeFlagColumns() {
        std::vector<std::size_t> places;
        places.reserve(m_layout.label.size());
        for (const auto& label : m_layout.label) places.push_back(findColumn(m_table, label, "data.label"));
        std::map<std::string, std::size_t> columnOfLabel;
        std::vector<std::size_t> unused;
        for (std::size_t i = 0; i < places.size(); ++i) {
            const auto [former, now] = m_labels.formerNames.empty()
                                           ? std::pair(m_labels.names.at(i), m_labels.names.at(i))
                                           : m_labels.formerNames.at(i);
            if (now.empty() || !columnOfLabel.emplace(now, places[i]).second)
                unused.push_back(places[i]);
            else if (now != former)
                m_table.columns[places[i]].name = now;
        }
        for (const auto& name : m_labels.names)
            if (columnOfLabel.emplace(name, m_table.columns.size()).second)
                m_table.columns.push_back({.name = name, .cells = Strings(m_table.rows()), .type = CellType::Integer});
        for (std::size_t at = 0; at < m_rowOf.size(); ++at) {
            if (!m_rowOf[at]) continue;
            const auto names = m_rows.answerOf(*m_rowOf[at]);
            for (const auto& [name, place] : columnOfLabel)
                setFlag(m_table.columns[place], at, std::ranges::count(names, name) > 0);
        }
        std::ranges::sort(unused, std::greater());
        for (const auto place : unused)
            m_table.columns.erase(m_table.columns.begin() + static_cast<std::ptrdiff_t>(place));
    }

    static void setFlag(TableColumn& column, std::size_t at, bool isSet) {
        if (parseFlag(trimmed(column.cells[at])) == isSet) return;
        column.cells[at] = column.type == CellType::Boolean ? std::format("{}", isSet) : isSet ? "1" : "0";
    }

    Table& m_table;
    const DataConfig& m_layout;
    const CorrectedRows& m_rows;
    const LabelSet& m_labels;
    const RowsOfTable& m_rowOf;
    bool m_writesPositions = false;
};

// The added rows that have no place yet, by their texts.
using WaitingRows = std::map<Strings, std::size_t>;

WaitingRows addedRowsOf(const CorrectedRows& rows) {
    WaitingRows waiting;
    for (auto row = rows.files()->size(); row < rows.size(); ++row)
        if (!rows.isDropped(row)) waiting[comparableTextsOf(rows.original(row))] = row;
    return waiting;
}

RowsOfTable rowsOfTable(const SourceTable& source, WaitingRows& waiting) {
    const RowTexts texts(source.table, source.layout);
    RowsOfTable rowOf(source.table.rows());
    for (std::size_t at = 0; at < rowOf.size(); ++at) {
        if (const auto read = source.rowsByLine.find(source.table.lines[at]); read != source.rowsByLine.end())
            rowOf[at] = read->second.front();
        else if (const auto added = waiting.extract(comparableTextsOf(texts.at(at))))
            rowOf[at] = added.mapped();
    }
    return rowOf;
}

void appendWaitingRows(SourceTable& source, const CorrectedRows& rows, const WaitingRows& waiting, RowsOfTable& rowOf) {
    auto& table = source.table;
    std::vector<std::size_t> inOrder;
    inOrder.reserve(waiting.size());
    for (const auto& [texts, row] : waiting) inOrder.push_back(row);
    std::ranges::sort(inOrder);
    const auto columns = source.layout.sources();
    for (const auto row : inOrder) {
        for (auto& column : table.columns) column.cells.emplace_back();
        const auto texts = rows.original(row).sources();
        for (std::size_t i = 0; i < columns.size(); ++i)
            table.columns[findColumn(table, columns[i], "data.text")].cells.back() = texts.at(i);
        table.lines.push_back(0);
        rowOf.emplace_back(row);
    }
}

// A cell may list several targets, each of which is a row.
void removeDroppedTargets(SourceTable& source, const CorrectedRows& rows, Strings& warnings) {
    auto& table = source.table;
    SkippedRows report;
    for (std::size_t at = 0; at < table.rows(); ++at) {
        const auto [dropped, kept] = source.droppedAndKept(table.lines[at], rows);
        if (dropped == 0 || kept == 0) continue;
        if (!source.layout.target) {
            report.addChange("a dropped part stays with the rest", table.lines[at]);
            continue;
        }
        Strings targets;
        for (const auto row : source.rowsByLine.at(table.lines[at]))
            if (!rows.isDropped(row)) std::ranges::copy(rows.original(row).targets, std::back_inserter(targets));
        table.columns[findColumn(table, *source.layout.target, "data.target")].cells[at] = join(targets, listSeparator);
    }
    report.report(table.file, warnings);
}

// Columns are told apart by their names, and those with the same name by their order.
void appendKeptRows(SourceTable& source, const CorrectedRows& rows, Table& all) {
    auto& table = source.table;
    std::vector<std::size_t> kept;
    for (std::size_t at = 0; at < table.rows(); ++at)
        if (const auto [dropped, left] = source.droppedAndKept(table.lines[at], rows); dropped == 0 || left > 0)
            kept.push_back(at);
    const auto before = all.rows();
    std::vector<bool> isFilled(all.columns.size());
    for (auto& column : table.columns) {
        std::size_t place = 0;
        while (place < all.columns.size() && (isFilled[place] || all.columns[place].name != column.name)) ++place;
        if (place == all.columns.size()) {
            all.columns.push_back({.name = column.name, .cells = Strings(before)});
            isFilled.push_back(false);
        }
        isFilled[place] = true;
        auto& joined = all.columns[place];
        joined.holdsLists = joined.holdsLists || column.holdsLists;
        joined.type = commonType(joined.type, column.type);
        for (const auto at : kept) joined.cells.push_back(std::move(column.cells[at]));
    }
    for (const auto at : kept) all.lines.push_back(table.lines[at]);
    for (auto& column : all.columns) column.cells.resize(all.rows());
}

}

std::pair<std::size_t, std::size_t> SourceTable::droppedAndKept(std::int64_t line, const CorrectedRows& rows) const {
    const auto found = rowsByLine.find(line);
    if (found == rowsByLine.end()) return {};
    const auto dropped = static_cast<std::size_t>(
        std::ranges::count_if(found->second, [&](std::size_t row) { return rows.isDropped(row); }));
    return {dropped, found->second.size() - dropped};
}

Table correctedTable(std::vector<SourceTable> sources, const CorrectedRows& rows, bool addsRows, Strings& warnings) {
    Table all{.hasHeader = sources.front().table.hasHeader};
    auto waiting = addsRows ? addedRowsOf(rows) : WaitingRows();
    for (auto& source : sources) {
        if (rows.files()->answerKind() == AnswerKind::Other) {
            removeDroppedTargets(source, rows, warnings);
        } else {
            auto rowOf = rowsOfTable(source, waiting);
            if (&source == &sources.back()) appendWaitingRows(source, rows, waiting, rowOf);
            AnswerCells(source, rows, rowOf).write(warnings);
        }
        appendKeptRows(source, rows, all);
    }
    return all;
}

}
