#include "core/base/numbers.h"
#include "core/data/writers/format_writers.h"

#include <unicode/unistr.h>
#include <zip.h>

#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view xmlDeclaration = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";

// All of a workbook but its sheet, as ECMA-376 lays it out.
constexpr std::array<std::pair<const char*, std::string_view>, 5> fixedParts{{
    {"[Content_Types].xml",
     R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">)"
     R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
     R"(<Default Extension="xml" ContentType="application/xml"/><Override PartName="/xl/workbook.xml" )"
     R"(ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/>)"
     R"(<Override PartName="/xl/worksheets/sheet1.xml" )"
     R"(ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"/>)"
     R"(<Override PartName="/xl/styles.xml" )"
     R"(ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"/></Types>)"},
    {"_rels/.rels",
     R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">)"
     R"(<Relationship Id="rId1" Target="xl/workbook.xml" )"
     R"(Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>)"},
    {"xl/workbook.xml", R"(<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" )"
                        R"(xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">)"
                        R"(<bookViews><workbookView/></bookViews>)"
                        R"(<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>)"},
    {"xl/_rels/workbook.xml.rels",
     R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">)"
     R"(<Relationship Id="rId1" Target="worksheets/sheet1.xml" )"
     R"(Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>)"
     R"(<Relationship Id="rId2" Target="styles.xml" )"
     R"(Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles"/></Relationships>)"},
    {"xl/styles.xml",
     R"(<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">)"
     R"(<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>)"
     R"(<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>)"
     R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
     R"(<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>)"
     R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)"
     R"(<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>)"
     R"(<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>)"
     R"(<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>)"
     R"(<xf numFmtId="1" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>)"
     R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)"},
}};

// The places in cellXfs. Text stays text when its cell is edited, and a whole number is never shown as 1.2E+11.
enum class CellStyle { General, Header, Text, WholeNumber };

// A, B ... Z, AA ...
std::string columnLetters(std::size_t column) {
    return (column < 26 ? "" : columnLetters(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

bool startsLikeEscape(std::string_view text) {
    return text.starts_with("_x") && text.find_first_not_of("0123456789abcdefABCDEF", 2) == 6 && text[6] == '_';
}

// A character that XML cannot hold is written like _x000D_, and so is the start of a text that looks like that.
std::string escapedForSheet(std::string_view text) {
    std::string xml;
    for (; !text.empty(); text.remove_prefix(1)) {
        const auto byte = static_cast<unsigned char>(text.front());
        if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) {
            xml += text.starts_with("\uFFFE") ? "_xFFFE_" : "_xFFFF_";
            text.remove_prefix(2);
        } else if ((byte < ' ' && byte != '\n' && byte != '\t') || startsLikeEscape(text)) {
            xml += std::format("_x{:04X}_", byte);
        } else if (byte == '&' || byte == '<' || byte == '>') {
            xml += byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : "&gt;";
        } else {
            xml += text.front();
        }
    }
    return xml;
}

// The sheet waits in a temporary file, since libzip asks for its contents only when the archive is closed.
class WorkbookWriter final : public TableWriter {
public:
    WorkbookWriter(OutputColumns columns, fs::path file) : m_columns(std::move(columns)), m_file(std::move(file)) {
        if (!m_sheet) throw failure(std::generic_category().message(errno));
    }

    void add(const std::vector<Strings>& rows) override {
        checkTableFits(m_file, std::max<std::int64_t>(0, m_line - 1) + std::ssize(rows), m_columns.size());
        if (m_line == 0) begin(rows);
        for (const auto& cells : rows) writeRow([&](std::size_t i) { return valueCell(i, cells.at(i)); });
    }

    void finish() override {
        if (m_line == 0) begin({});
        write("</sheetData></worksheet>");
        if (std::fflush(m_sheet.get()) != 0 || std::fseek(m_sheet.get(), 0, SEEK_SET) != 0)
            throw failure(std::generic_category().message(errno));
        pack();
    }

private:
    Error failure(const std::string& detail) const {
        return Error({.file = m_file, .cause = "Could not write: " + detail});
    }

    void write(std::string_view xml) {
        if (std::fwrite(xml.data(), 1, xml.size(), m_sheet.get()) != xml.size())
            throw failure(std::generic_category().message(errno));
    }

    // The first rows decide the columns' widths, and the header stays in view.
    void begin(const std::vector<Strings>& rows) {
        write(xmlDeclaration);
        write(R"(<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews>)"
              R"(<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" )"
              R"(state="frozen"/></sheetView></sheetViews><cols>)");
        for (std::size_t i = 0; i < m_columns.size(); ++i) {
            auto width = m_columns[i].name.size();
            for (const auto& cells : rows) width = std::max(width, cells.at(i).size());
            write(std::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", i + 1,
                              std::clamp<std::size_t>(width + 3, 10, 70)));
        }
        write("</cols><sheetData>");
        writeRow([&](std::size_t i) { return textCell(i, m_columns[i].name, CellStyle::Header); });
    }

    void writeRow(const std::function<std::string(std::size_t)>& cellAt) {
        auto xml = std::format(R"(<row r="{}">)", ++m_line);
        for (std::size_t i = 0; i < m_columns.size(); ++i) xml += cellAt(i);
        write(xml + "</row>");
    }

    std::string cell(std::size_t column, std::string_view type, CellStyle style, std::string_view contents) const {
        return std::format(R"(<c r="{}{}" s="{}" t="{}">{}</c>)", columnLetters(column), m_line,
                           static_cast<int>(style), type, contents);
    }

    std::string textCell(std::size_t column, const std::string& text, CellStyle style) const {
        constexpr int longestText = 32'767;
        if (text.size() > longestText && icu::UnicodeString::fromUTF8(text).length() > longestText)
            throw InputError({.file = m_file,
                              .cause = std::format("A workbook's cell holds at most {} characters, and {} in row {} "
                                                   "has more",
                                                   formatCount(longestText), inQuotes(m_columns[column].name),
                                                   formatCount(m_line - 1)),
                              .remedy = "Name a .csv or .parquet file"});
        return cell(column, "inlineStr", style,
                    R"(<is><t xml:space="preserve">)" + escapedForSheet(text) + "</t></is>");
    }

    std::string valueCell(std::size_t column, const std::string& text) const {
        constexpr std::size_t mostKeptDigits = 15;  // a spreadsheet turns any more into zeros
        if (text.empty()) return "";
        const auto& spec = m_columns[column];
        const auto type = !spec.holdsLists && spellsType(text, spec.type) ? spec.type : CellType::Text;
        if (type == CellType::Boolean)
            return cell(column, "b", CellStyle::General, *parseBoolean(text) ? "<v>1</v>" : "<v>0</v>");
        if (type == CellType::Real) return cell(column, "n", CellStyle::General, "<v>" + text + "</v>");
        if (type == CellType::Integer && text.size() <= mostKeptDigits)
            return cell(column, "n", CellStyle::WholeNumber, "<v>" + text + "</v>");
        return textCell(column, flatCell(spec, text), CellStyle::Text);
    }

    // libzip writes beside the file, and renames when all is written.
    void pack() {
        int code = 0;
        const auto target = fs::weakly_canonical(resolvePath(m_file));  // write to a link's target, and keep the link
        std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(target.c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code),
                                                         zip_discard);
        if (!archive) throw failure("this is not a file that can be replaced");
        const auto addPart = [&](const char* name, zip_source_t* source) {
            const auto place = source ? zip_file_add(archive.get(), name, source, 0) : -1;
            if (place < 0) {
                zip_source_free(source);
                throw failure(zip_strerror(archive.get()));
            }
            zip_set_file_compression(archive.get(), place, ZIP_CM_DEFLATE, 1);  // the fastest level
        };
        std::array<std::string, fixedParts.size()> texts;
        for (std::size_t i = 0; i < texts.size(); ++i) {
            texts[i].append(xmlDeclaration).append(fixedParts[i].second);
            addPart(fixedParts[i].first, zip_source_buffer(archive.get(), texts[i].data(), texts[i].size(), 0));
        }
        auto* sheet = zip_source_filep(archive.get(), m_sheet.get(), 0, -1);
        if (sheet) std::ignore = m_sheet.release();  // the source closes it
        addPart("xl/worksheets/sheet1.xml", sheet);
        if (zip_close(archive.get()) != 0) throw failure(zip_strerror(archive.get()));
        std::ignore = archive.release();
    }

    OutputColumns m_columns;
    fs::path m_file;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> m_sheet{std::tmpfile(), std::fclose};
    std::int64_t m_line = 0;  // of the last row that was begun
};

}

std::unique_ptr<TableWriter> makeWorkbookWriter(OutputColumns columns, fs::path file) {
    return std::make_unique<WorkbookWriter>(std::move(columns), std::move(file));
}

}
