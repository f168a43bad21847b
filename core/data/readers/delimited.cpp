#include "core/data/limits.h"
#include "core/data/readers/arrow_support.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/text_stream.h"
#include "core/data/records.h"

#include <arrow/array.h>
#include <arrow/csv/api.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <format>

namespace trainyard {
namespace {

void splitIntoCells(const EvenRecords& records, Table& table) {
    checkTableSize(table.file, table.rows(), records.width);
    arrow::csv::ReadOptions reading;
    arrow::csv::ParseOptions parsing;
    arrow::csv::ConvertOptions converting;
    reading.use_threads = false;
    reading.block_size = static_cast<std::int32_t>(records.text.size() + 1);
    for (std::size_t i = 0; i < records.width; ++i)
        converting.column_types[reading.column_names.emplace_back(std::to_string(i))] = arrow::utf8();
    parsing.delimiter = records.dialect.delimiter;
    parsing.quoting = records.dialect.quote.has_value();
    parsing.quote_char = records.dialect.quote.value_or('"');
    parsing.newlines_in_values = true;
    const auto input =
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(std::string_view(records.text)));
    const auto reader =
        arrow::csv::TableReader::Make(arrow::io::IOContext(arrowPool()), input, reading, parsing, converting);
    const auto cells = checked(checked(reader, table.file)->Read(), table.file);
    if (cells->num_rows() != std::ssize(table.lines))
        throw InputError({.file = table.file,
                          .cause = std::format("{} rows were read from {} lines", cells->num_rows(), table.rows()),
                          .remedy = "Put each row on a line of its own"});
    for (const auto& chunks : cells->columns()) {
        auto& column = table.columns.emplace_back();
        for (const auto& chunk : chunks->chunks())
            for (const auto cell : dynamic_cast<const arrow::StringArray&>(*chunk))
                column.cells.emplace_back(cell.value_or(""));
    }
}

class DelimitedReader final : public TableReader {
public:
    DelimitedReader(const std::filesystem::path& file, DataConfig format, const ReadOptions& options)
        : m_file(file), m_format(std::move(format)), m_lines(file, m_format, options.partBytes),
          m_part{.notesBlankRows = options.keepsEveryRow} {}

    std::optional<Table> next() override {
        if (!m_lines.hasMore()) return std::nullopt;
        const auto text = m_lines.extend();
        // A quote that stays open for longer than a cell may be is not going to close.
        m_part.isLast = m_lines.reachesEnd() || m_bytesLeftOver > largestCell;
        auto records = evenRecords(text, m_file, dataFormatOf(m_file) == ".csv" ? ',' : '\t', m_format, m_part);
        m_bytesLeftOver = text.size() - records.bytesRead;
        m_lines.drop(records.bytesRead);
        m_part.firstLine = records.nextLine;

        Table table{.file = m_file,
                    .lines = std::move(records.lines),
                    .delimited = true,
                    .unevenStart = records.unevenStart,
                    .blankRows = std::move(records.blankRows)};
        for (const auto& warning : records.warnings)
            table.warnings.push_back(m_file.filename().string() + ": " + warning);
        if (table.lines.empty()) return table;
        keepDialect(records);
        splitIntoCells(records, table);
        return table;
    }

private:
    void keepDialect(const EvenRecords& records) {
        m_format.delimiter = std::string(1, records.dialect.delimiter);
        if (!records.dialect.quote) m_format.quote = "none";
        m_part.width = records.width;
        m_part.usualCells = records.usualCells;
        m_part.isSpaced = records.dialect.isSpaced;
    }

    std::filesystem::path m_file;
    DataConfig m_format;
    LineParts m_lines;
    TextPart m_part;
    std::size_t m_bytesLeftOver = 0;
};

}

std::unique_ptr<TableReader> openDelimited(const std::filesystem::path& file, const DataConfig& format,
                                           const ReadOptions& options) {
    return std::make_unique<DelimitedReader>(file, format, options);
}

}
