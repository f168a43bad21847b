#include "app/file_report.h"

#include "core/base/terminal_text.h"

#include <format>

namespace trainyard::app {
namespace {

constexpr std::size_t reportedRows = 5;

bool hasDelimiter(const FileView& view) { return view.format.delimiter && view.firstRows.delimited; }

std::string encodingInUse(const FileView& view) {
    return view.format.markedEncoding.empty() ? view.settings.encoding : view.format.markedEncoding;
}

// Empty if it is the only one with data, and so was not named.
std::string sheetInUse(const FileView& view) {
    return view.settings.sheet.empty() && view.format.sheets.size() == 1 ? view.format.sheets.front()
                                                                         : view.settings.sheet;
}

std::string formatLine(const FileView& view) {
    Strings facts{view.file.filename().string()};
    if (view.format.isText) facts.push_back(encodingInUse(view));
    if (!sheetInUse(view).empty()) facts.push_back("sheet " + inQuotes(sheetInUse(view)));
    if (hasDelimiter(view) && view.references.size() > 1)
        facts.push_back("separated by " + delimiterName(*view.format.delimiter));
    if (view.settings.skipRows > 0) facts.push_back(countOf(view.settings.skipRows, "line") + " skipped");
    if (view.firstRows.delimited) facts.emplace_back(view.firstRows.hasHeader ? "with a header" : "with no header");
    return "Read as: " + join(facts, ", ") + "\n";
}

std::string shortenedCell(const std::string& cell) {
    constexpr std::size_t longest = 40;
    auto end = std::min(cell.size(), longest);
    while (end < cell.size() && continuesCharacter(cell[end])) ++end;
    return replaced(cell.substr(0, end), "\t", " ") + (end < cell.size() ? "..." : "");
}

// Those with a role come before the others, as far as there is room.
std::vector<std::size_t> reportedColumns(const FileView& view) {
    constexpr std::size_t most = 6;
    std::vector<std::size_t> columns;
    for (const bool hasRole : {true, false})
        for (std::size_t column = 0; column < view.references.size() && columns.size() < most; ++column)
            if (view.roles.keyOf(column).empty() != hasRole) columns.push_back(column);
    std::ranges::sort(columns);
    return columns;
}

}

FileView viewOfTrainingFile(const Config& config, const Watcher& watcher) {
    return viewFile({config.data.train, FileUse::Train, config}, choicesIn(config), Extent::Start, watcher);
}

std::string fileText(const FileView& view) {
    if (view.references.empty()) return "";
    const auto& table = view.firstRows;
    const auto columns = reportedColumns(view);
    std::vector<Strings> lines{{"", "line"}};
    for (const auto column : columns) {
        const auto& name = table.columns[column].name;
        const auto key = view.roles.keyOf(column);
        lines.front().push_back((name.empty() ? std::to_string(column) : shortenedCell(name)) +
                                (key.empty() ? "" : " (" + key + ")"));
    }
    for (std::size_t row = 0; row < std::min(table.rows(), reportedRows); ++row) {
        auto& line = lines.emplace_back(Strings{"", std::to_string(table.lines[row])});
        for (const auto column : columns) line.push_back(shortenedCell(table.columns[column].cells[row]));
    }
    const auto more = view.references.size() - columns.size();
    return printable(formatLine(view)) + formatTable(lines, SIZE_MAX) +
           (more > 0 ? std::format("  and {}\n", countOf(more, "more column")) : "");
}

Json fileJson(const FileView& view) {
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    const auto& table = view.firstRows;
    auto columns = Json::array();
    for (std::size_t column = 0; column < view.references.size(); ++column)
        columns.push_back({{"name", orNull(table.columns[column].name)}, {"role", orNull(view.roles.keyOf(column))}});
    auto rows = Json::array();
    for (std::size_t row = 0; row < std::min(table.rows(), reportedRows) && !view.showsLines; ++row) {
        auto cells = Json::array();
        for (const auto& column : table.columns) cells.push_back(column.cells[row]);
        rows.push_back({{"line", table.lines[row]}, {"cells", cells}});
    }
    return {{"path", view.file.string()},
            {"encoding", orNull(view.format.isText ? encodingInUse(view) : "")},
            {"sheet", orNull(sheetInUse(view))},
            {"sheets", view.format.sheets},
            {"delimiter", orNull(hasDelimiter(view) ? std::string(1, *view.format.delimiter) : "")},
            {"header", table.delimited ? Json(table.hasHeader) : Json()},
            {"columns", columns},
            {"first_rows", rows}};
}

}
