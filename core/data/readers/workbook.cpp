#include "core/base/numbers.h"
#include "core/data/limits.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/workbook_cells.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t mostSheetRows = 1'048'576;
constexpr std::int64_t mostSheetColumns = 16'384;

struct Sheet {
    std::string name;
    std::string part;
    bool isHidden = false;
};

// Both count from 1. A part that the reference lacks is 0.
struct CellPlace {
    std::int64_t row = 0;
    std::int64_t column = 0;
};

// From a reference such as AB12.
CellPlace placeOf(std::string_view reference) {
    CellPlace place;
    for (; !reference.empty() && reference.front() >= 'A' && reference.front() <= 'Z'; reference.remove_prefix(1))
        place.column = std::min(26 * place.column + reference.front() - 'A' + 1, mostSheetColumns + 1);
    place.row = parseInteger(reference).value_or(0);
    return place;
}

std::string workbookPartOf(WorkbookPackage& package) {
    for (const auto& [id, related] : package.relationshipsOf(""))
        if (related.type == "officeDocument") return related.part;
    return "xl/workbook.xml";
}

std::vector<Sheet> sheetsOf(WorkbookPackage& package) {
    const auto workbook = workbookPartOf(package);
    auto related = package.relationshipsOf(workbook);
    std::vector<Sheet> sheets;
    for (const auto sheet : childrenNamed(childNamed(package.root(workbook), "sheets"), "sheet")) {
        const auto& [type, part] = related[std::string(attributeNamed(sheet, "id"))];
        const auto state = attributeNamed(sheet, "state");
        if (type == "worksheet")
            sheets.push_back({std::string(attributeNamed(sheet, "name")), part, !state.empty() && state != "visible"});
    }
    return sheets;
}

Strings namesOf(const std::vector<Sheet>& sheets) {
    Strings names;
    for (const auto& sheet : sheets)
        if (!sheet.isHidden) names.push_back(sheet.name);
    return names;
}

bool holdsData(WorkbookPackage& package, const Sheet& sheet) {
    const auto isValue = [](pugi::xml_node node) { return node.type() == pugi::node_pcdata; };
    return !childNamed(package.root(sheet.part), "sheetData").find_node(isValue).empty();
}

Sheet chooseSheet(WorkbookPackage& package, const std::string& wanted, const fs::path& file) {
    constexpr std::size_t mostSheets = 1000;
    auto sheets = sheetsOf(package);
    const auto fail = [&](const std::string& cause) {
        return InputError({.file = file,
                           .key = "data.sheet",
                           .cause = cause,
                           .remedy = "Set data.sheet to one of " + listOf(namesOf(sheets), 20)});
    };
    if (!wanted.empty()) {
        const auto folded = [](const Sheet& sheet) { return lowerAscii(trimmed(sheet.name)); };
        const auto found = std::ranges::find(sheets, lowerAscii(trimmed(wanted)), folded);
        if (found == sheets.end()) throw fail("This has no sheet " + inQuotes(wanted));
        return *found;
    }
    if (sheets.size() <= mostSheets)
        std::erase_if(sheets, [&](const Sheet& sheet) { return sheet.isHidden || !holdsData(package, sheet); });
    if (sheets.empty()) throw InputError({.file = file, .cause = "This has no rows"});
    if (sheets.size() > 1) throw fail(std::format("This has {} sheets with data", sheets.size()));
    return sheets.front();
}

class SheetReader {
public:
    SheetReader(const fs::path& file, const WorkbookCells& cells)
        : m_table{.file = file, .delimited = true}, m_cells(cells) {}

    Table read(pugi::xml_node sheet, std::int64_t skippedRows, bool notesBlankRows) {
        const auto rows = childrenNamed(childNamed(sheet, "sheetData"), "row");
        m_mostRows = rows.size();
        std::int64_t number = 0;
        for (const auto row : rows) {
            const auto before = std::exchange(number, parseInteger(attributeNamed(row, "r")).value_or(number + 1));
            if (number <= before || number > mostSheetRows)
                throw damaged(before, "The rows after this are out of order");
            if (number > skippedRows) readRow(row, number);
        }
        for (auto& column : m_table.columns) column.cells.resize(m_table.rows());
        fillMergedCells(sheet);
        // A table that starts in column B is the same table.
        const auto isFilled = [](const TableColumn& column) {
            return !std::ranges::all_of(column.cells, &std::string::empty);
        };
        m_table.columns.erase(m_table.columns.begin(), std::ranges::find_if(m_table.columns, isFilled));
        if (notesBlankRows) noteBlankRows();
        if (m_firstUnworkedFormula > 0)
            m_table.warnings.push_back(
                std::format("{}:{}: a formula has no stored result, and is read as empty. Open and save the workbook "
                            "in a spreadsheet program",
                            m_table.file.filename().string(), m_firstUnworkedFormula));
        return std::move(m_table);
    }

private:
    InputError damaged(std::int64_t row, const std::string& cause) const {
        return InputError({m_table.file, row, "", cause, "Save it again as .xlsx, or as .csv"});
    }

    void readRow(pugi::xml_node row, std::int64_t number) {
        std::int64_t column = 0;
        for (const auto cell : childrenNamed(row, "c")) {
            const auto given = placeOf(attributeNamed(cell, "r")).column;
            column = given > 0 ? given : column + 1;
            auto text = m_cells.textOf(cell);
            if (!text || column > mostSheetColumns) throw damaged(number, "A cell in this row is damaged");
            if (m_firstUnworkedFormula == 0 && text->empty() && !childNamed(cell, "f").empty() &&
                attributeNamed(cell, "t") != "str")
                m_firstUnworkedFormula = number;
            if (trimmed(*text).empty()) continue;
            if (m_table.lines.empty() || m_table.lines.back() != number) m_table.lines.push_back(number);
            if (column > std::ssize(m_table.columns)) {
                checkTableSize(m_table.file, m_mostRows, column);
                m_table.columns.resize(column);
            }
            m_table.columns[column - 1].cells.resize(m_table.rows());
            noteType(m_table.columns[column - 1], attributeNamed(cell, "t"), *text);
            store(m_table.columns[column - 1].cells.back(), std::move(*text));
        }
    }

    // A cell of text says nothing, since it may be the header.
    static void noteType(TableColumn& column, std::string_view type, std::string_view text) {
        const auto number = text.find_first_of(".e") == std::string_view::npos ? CellType::Integer : CellType::Real;
        if (type == "b") column.type = commonType(column.type, CellType::Boolean);
        if (type.empty() || type == "n") column.type = commonType(column.type, number);
    }

    // One long shared text can fill any number of cells, so the size of the file does not bound this.
    void store(std::string& cell, std::string text) {
        checkDocumentSize(m_table.file, m_bytes += text.size() + 1);
        cell = std::move(text);
    }

    // A label that is merged over several rows is stored only in the first.
    void fillMergedCells(pugi::xml_node sheet) {
        const auto& lines = m_table.lines;
        for (const auto merged : childrenNamed(childNamed(sheet, "mergeCells"), "mergeCell")) {
            const auto corners = split(attributeNamed(merged, "ref"), ":");
            const auto top = placeOf(corners.front());
            const auto first = std::ranges::lower_bound(lines, top.row);
            if (first == lines.end() || *first != top.row || top.column < 1 || top.column > std::ssize(m_table.columns))
                continue;
            auto& cells = m_table.columns[top.column - 1].cells;
            const auto last = std::ranges::upper_bound(lines, placeOf(corners.back()).row);
            for (auto line = first + 1; line < last; ++line)
                store(cells[line - lines.begin()], cells[first - lines.begin()]);
        }
    }

    void noteBlankRows() {
        for (std::size_t row = 1; row < m_table.rows(); ++row)
            for (auto line = m_table.lines[row - 1] + 1; line < m_table.lines[row]; ++line)
                m_table.blankRows.push_back({.line = line});
    }

    Table m_table;
    const WorkbookCells& m_cells;
    std::size_t m_mostRows = 0;
    std::uintmax_t m_bytes = 0;
    std::int64_t m_firstUnworkedFormula = 0;
};

}

Strings sheetNamesOf(const fs::path& workbook) {
    WorkbookPackage package(workbook);
    return namesOf(sheetsOf(package));
}

Table readWorkbook(const fs::path& file, const DataConfig& format, const ReadOptions& options) {
    WorkbookPackage package(file);
    const auto sheet = chooseSheet(package, format.sheet, file);
    const WorkbookCells cells(package, workbookPartOf(package), options.keepsIds(format));
    return SheetReader(file, cells).read(package.root(sheet.part), format.skipRows, options.keepsEveryRow);
}

}
