#include "core/data/text_parts.h"

#include "core/base/files.h"
#include "core/data/column_shapes.h"
#include "core/data/folders.h"
#include "core/data/new_file_layout.h"
#include "core/data/readers/table_reader.h"
#include "core/data/row_texts.h"

#include <deque>
#include <format>

namespace trainyard {
namespace {

// Puts a file's blank rows back among the others. Those after the last row are padding, unless they are quoted.
class BlankRowFiller {
public:
    BlankRowFiller(const Table& first, const DataConfig& layout, std::int64_t headerLine)
        : m_blank(exampleOf(Strings(layout.sources().size()))), m_isList(first.delimited && first.columns.size() == 1),
          m_headerLine(headerLine) {}

    // Also gives the part's columns an empty cell for each blank row.
    Examples fill(Examples rows, Table& part) {
        std::ranges::copy_if(part.blankRows, std::back_inserter(m_waiting),
                             [&](const BlankRow& blank) { return blank.line > m_headerLine; });
        Examples all;
        std::vector<std::size_t> places;
        places.reserve(rows.size());
        for (auto& row : rows) {
            releaseBefore(row.line, all);
            places.push_back(all.size());
            all.push_back(std::move(row));
        }
        if (all.size() == rows.size()) return all;
        for (auto& column : part.columns) {
            auto cells = std::exchange(column.cells, Strings(all.size()));
            for (std::size_t row = 0; row < places.size(); ++row) column.cells[places[row]] = std::move(cells[row]);
        }
        return all;
    }

    Examples finish() {
        while (!m_waiting.empty() && !m_waiting.back().isQuoted) m_waiting.pop_back();
        Examples rest;
        releaseBefore(INT64_MAX, rest);
        return rest;
    }

    std::size_t emptyLines() const { return m_emptyLines; }

private:
    void releaseBefore(std::int64_t line, Examples& rows) {
        for (; !m_waiting.empty() && m_waiting.front().line < line; m_waiting.pop_front()) {
            if (m_waiting.front().hasCells || m_isList)
                rows.emplace_back(m_blank).line = m_waiting.front().line;
            else
                ++m_emptyLines;
        }
    }

    Example m_blank;
    bool m_isList;
    std::int64_t m_headerLine;
    std::deque<BlankRow> m_waiting;
    std::size_t m_emptyLines = 0;
};

// Gives a later part the first one's columns. In JSON Lines, a key may be missing from all the rows of a part, or be
// new in it. Those that are new come last.
void alignWithFirst(Table& part, const Strings& names, bool hasHeader) {
    part.hasHeader = hasHeader;
    if (part.delimited) {
        for (std::size_t i = 0; i < std::min(names.size(), part.columns.size()); ++i) part.columns[i].name = names[i];
        return;
    }
    if (columnNamesOf(part) == names) return;
    auto columns = std::exchange(part.columns, {});
    for (const auto& name : names) {
        const auto found = std::ranges::find(columns, name, &TableColumn::name);
        part.columns.push_back(found == columns.end() ? TableColumn{.name = name, .cells = Strings(part.rows())}
                                                      : *found);
    }
    for (auto& column : columns)
        if (std::ranges::count(names, column.name) == 0) part.columns.push_back(std::move(column));
}

// A model from elsewhere does not say which columns it takes.
void guessTextColumns(const Table& table, DataConfig& layout) {
    const auto pair = layout.textPair ? std::nullopt : findPairNames(columnNamesOf(table));
    const auto text = pair ? pair->first : table.columns.size() == 1 ? 0 : guessColumns(table, {}).text;
    layout.text = {referenceTo(table, text)};
    if (pair) layout.textPair = referenceTo(table, pair->second);
}

}

Examples textsOf(const Table& table, const DataConfig& layout) {
    const RowTexts texts(table, layout);
    Examples rows;
    rows.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) rows.push_back(texts.at(row));
    return rows;
}

void readTextParts(const std::filesystem::path& file, DataConfig layout, Strings& warnings, const RowSink& take,
                   const TableToRows& rowsOf) {
    const auto answers = layout.target ? Answers::Texts : Answers::Labels;
    layout.label.clear();
    layout.target.reset();
    const auto reader = openTableReader(file, layout, forPrediction);
    auto first = firstPartOf(*reader, file);
    const auto lines = first.lines;
    settleHeader(first, layout, answers);
    if (layout.text.empty()) guessTextColumns(first, layout);
    const auto names = columnNamesOf(first);
    const bool hasHeader = first.hasHeader;

    const auto droppedRows = lines.size() - first.rows();
    BlankRowFiller filler(first, layout, droppedRows == 0 ? 0 : lines[droppedRows - 1]);
    for (std::optional<Table> part = std::move(first); part; part = reader->next()) {
        std::ranges::copy(part->warnings, std::back_inserter(warnings));
        alignWithFirst(*part, names, hasHeader);
        auto rows = filler.fill(part->rows() == 0 ? Examples() : rowsOf(*part, layout), *part);
        take(std::move(rows), part->columns);
    }
    take(filler.finish());
    if (filler.emptyLines() > 0)
        warnings.push_back(std::format("{}: passed over {} with no cells. A row of empty cells would be predicted",
                                       file.filename().string(), countOf(filler.emptyLines(), "line")));
}

std::vector<std::filesystem::path> filesToPredictAt(const std::filesystem::path& path, Strings& warnings) {
    auto files = dataFilesAt(path);
    const auto mayBeDocument = [](const std::filesystem::path& file) {
        constexpr std::size_t sampledBytes = 1 << 16;
        if (dataFormatOf(file) != ".txt" || !isTextFile(file)) return false;
        const auto start = readFileStart(file, sampledBytes);
        return trimmed(start).find('\n') != std::string_view::npos;
    };
    if (files.size() > 1 && std::ranges::any_of(files, mayBeDocument))
        warnings.emplace_back("the folder's .txt files are read line by line, not as one text each. To predict whole "
                              "documents, put each in a row of a .csv or .jsonl file");
    return files;
}

void loadTextsInParts(const std::filesystem::path& path, const DataConfig& run, Strings& warnings,
                      const RowSink& take) {
    for (const auto& file : filesToPredictAt(path, warnings))
        readTextParts(file, layoutOfNewFile(file, run, warnings), warnings, take);
}

Examples joinParts(const std::function<void(const RowSink&)>& read) {
    Examples rows;
    read([&](Examples part) { std::ranges::move(part, std::back_inserter(rows)); });
    return rows;
}

}
