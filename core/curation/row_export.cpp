#include "core/curation/row_export.h"

#include "core/base/spreadsheet.h"
#include "core/data/writers/output_checks.h"

#include <algorithm>
#include <format>

namespace trainyard {

std::vector<MapPoint> mapOfRows(const CorrectedRows& rows, RowEmbedder& embedder, std::int64_t seed,
                                const Watcher& watcher) {
    Examples texts;
    texts.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto& example = rows.original(row);
        texts.push_back({.text = example.text,
                         .pair = example.pair,
                         .furtherTexts = example.furtherTexts,
                         .context = example.context});
    }
    return mapRows(texts, embedder, seed, watcher);
}

OutputColumns RowExport::columns() const {
    OutputColumns columns;
    for (const auto& column : m_list.columns()) columns.push_back(column.heading);
    if (m_map)
        for (const auto* axis : {"x", "y"})
            columns.push_back({.name = unusedName(axis, columns), .type = CellType::Real});
    return columns;
}

Strings RowExport::cellsOf(std::size_t row) const {
    Strings cells;
    for (const auto& column : m_list.columns()) cells.push_back(m_list.cell(row, column));
    if (!m_map) return cells;
    const auto point = std::ranges::lower_bound(*m_map, static_cast<std::int64_t>(row), {}, &MapPoint::row);
    const bool isMapped = point != m_map->end() && std::cmp_equal(point->row, row);
    cells.push_back(isMapped ? std::format("{:.5f}", point->x) : "");
    cells.push_back(isMapped ? std::format("{:.5f}", point->y) : "");
    return cells;
}

void RowExport::writeTo(TableWriter& writer, const Watcher& watcher) const {
    constexpr std::size_t partRows = 16384;
    for (std::size_t first = 0; first < m_rows.size(); first += partRows) {
        watcher.report({"Writing the rows", static_cast<std::int64_t>(first), std::ssize(m_rows)});
        std::vector<Strings> part;
        for (const auto row : m_rows.subspan(first, std::min(partRows, m_rows.size() - first)))
            part.push_back(cellsOf(row));
        writer.add(part);
    }
}

Strings RowExport::writeTo(const std::filesystem::path& file, const Watcher& watcher) const {
    checkKeepsInputs(file, inputFilesOf(m_list.rows().files()->dataset().settings));
    checkKeepsInputs(file, {m_list.rows().files()->correctionsFile()});
    auto warnings = checkTableFormat(file, "rows");
    const auto headings = columns();
    checkTableFits(file, std::ssize(m_rows), headings.size());
    writeTableFile(file, headings, [&](TableWriter& writer) { writeTo(writer, watcher); });
    return warnings;
}

std::optional<std::string> RowExport::clipboardText(bool textsOnly, std::size_t mostBytes) const {
    std::string text;
    for (const auto row : m_rows) {
        Strings cells;
        for (const auto& column : m_list.columns())
            if (!textsOnly || column.kind == RowColumn::Kind::Text) cells.push_back(m_list.shownCell(row, column));
        text += spreadsheetLine(std::move(cells), '\t');
        if (text.size() > mostBytes) return std::nullopt;
    }
    if (m_rows.size() == 1) text.pop_back();  // so that it can be pasted into a line of text
    return text;
}

}
