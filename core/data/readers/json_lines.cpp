#include "core/data/limits.h"
#include "core/data/readers/annotation_exports.h"
#include "core/data/readers/json_rows.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/text_stream.h"

namespace trainyard {
namespace {

class JsonLinesReader final : public TableReader {
public:
    JsonLinesReader(const std::filesystem::path& file, DataConfig format, const ReadOptions& options)
        : m_file(file), m_format(std::move(format)), m_lines(file, m_format, options.partBytes),
          m_notesBlankRows(options.keepsEveryRow), m_keepsIds(options.keepsIds(m_format)) {}

    std::optional<Table> next() override {
        if (!m_lines.hasMore()) return std::nullopt;
        JsonRows rows(m_file);
        std::vector<BlankRow> blankRows;
        m_lines.forEachLine([&](std::string_view line, std::int64_t number) {
            if (!line.empty())
                rows.add(parseRow(line, number), number);
            else if (m_notesBlankRows)
                blankRows.push_back({.line = number, .hasCells = false});
        });
        auto table = rows.finish();
        settleExportedAnswers(table, m_format);
        table.blankRows = std::move(blankRows);
        return table;
    }

private:
    Json parseRow(std::string_view line, std::int64_t number) const {
        const auto fail = [&](const std::string& cause) {
            return InputError({m_file, number, "", cause, "Put each row on a line of its own, as {...}"});
        };
        if (line.size() > 100'000) checkJsonLinesSize(m_file, line, 1);  // before parsing, which slows with many keys
        const auto text = withoutBareWords(line, m_format, m_keepsIds);
        if (line.starts_with('[') && !nestsTooDeep(line))
            if (auto row = rowOfSpacyPair(Json::parse(text, nullptr, false))) return std::move(*row);
        if (!nestsTooDeep(line) && !spansOneObject(line)) throw fail("This line is not one JSON object");
        try {
            return parseJsonObject(text, m_file, RepeatedKeys::Refused);
        } catch (const InputError& error) {
            throw fail(replaced(error.problem().cause, "This is damaged: it is", "This line is"));
        }
    }

    std::filesystem::path m_file;
    DataConfig m_format;
    LineParts m_lines;
    bool m_notesBlankRows;
    bool m_keepsIds;
};

}

bool looksLikeJsonLines(std::string_view start) {
    const auto end = start.find_first_of("\r\n");
    if (end == std::string_view::npos) return false;
    const auto first = trimmed(start.substr(0, end));
    return spansOneObject(first) || (first.starts_with("[\"") && first.ends_with("}]"));
}

std::unique_ptr<TableReader> openJsonLines(const std::filesystem::path& file, const DataConfig& format,
                                           const ReadOptions& options) {
    return std::make_unique<JsonLinesReader>(file, format, options);
}

}
