#include "core/tasks/corrected_copy.h"

#include "core/base/spreadsheet.h"
#include "core/data/folders.h"
#include "core/data/held_out_files.h"
#include "core/data/kept_lines.h"
#include "core/data/writers/output_checks.h"
#include "core/data/writers/table_writer.h"
#include "core/tasks/choice.h"
#include "core/tasks/correcting.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Reads each file of a source alone. That tells which of its lines holds which row, and whether it has changed.
class SourceReader {
public:
    SourceReader(const CorrectedRows& rows, RowSource source) : m_files(*rows.files()), m_source(source) {
        for (std::size_t row = 0; row < m_files.size(); ++row)
            if (m_files.source(row) == source) m_unplaced.emplace(m_files.at(row).line, row);
    }

    std::vector<SourceTable> read(const Watcher& watcher) {
        const auto& data = m_files.dataset().settings;
        const bool isTraining = m_source == RowSource::TrainingFile;
        const bool isTest = m_source == RowSource::TestFile;
        const auto& path = isTraining ? data.train : isTest ? data.test : data.valid;
        if (m_unplaced.empty()) throw InputError({.cause = "The configuration has no such file to copy"});
        const auto layout = isTraining ? data : layoutOfSplit(data, isTest ? Split::Test : Split::Validation);
        const auto split = isTraining ? SplitName::Train : isTest ? SplitName::Test : SplitName::Validation;
        std::vector<SourceTable> tables;
        for (const auto& file : dataFilesAt(path, split, layout)) {
            watcher.report({"Reading " + file.filename().string()});
            tables.push_back(readAlone(file, layout));
        }
        if (!m_unplaced.empty()) throw changed(path);
        return tables;
    }

private:
    SourceTable readAlone(const fs::path& file, const DataConfig& layout) {
        Config config{.task = m_files.dataset().task, .data = layout};
        config.data.train = file;
        config.data.valid = config.data.test = fs::path();
        config.data.validFraction = 0;
        config.data.fold = 0;
        config.federation.enabled = true;  // as at a site, one file may have a single label
        const auto& task = taskNamed(config.task);
        TrainingFile training(config);
        const auto own = fileRowsOf(withTaskName(task.readData(training)), config);
        SourceTable source{.table = task.previewTable(training), .layout = own.dataset().settings};
        source.table.file = file;
        for (std::size_t row = 0; row < own.size(); ++row) {
            auto key = own.key(row);
            key.source = m_source;
            const auto line = own.at(row).line;
            source.rowsByLine[line].push_back(place(line, key, file));
        }
        return source;
    }

    Dataset withTaskName(Dataset dataset) const {
        dataset.task = m_files.dataset().task;
        return dataset;
    }

    std::size_t place(std::int64_t line, const RowKey& key, const fs::path& file) {
        const auto isThatRow = [&](const auto& entry) {
            const auto loaded = m_files.key(entry.second);
            return loaded.texts == key.texts && loaded.digest == key.digest &&
                   std::ranges::is_permutation(*loaded.answer, *key.answer);
        };
        const auto [first, last] = m_unplaced.equal_range(line);
        const auto found = std::find_if(first, last, isThatRow);
        if (found == last) throw changed(file);
        return m_unplaced.extract(found).mapped();
    }

    static InputError changed(const fs::path& file) {
        return InputError({.file = file, .cause = "This has changed since it was read", .remedy = "Open it again"});
    }

    const FileRows& m_files;
    RowSource m_source;
    std::multimap<std::int64_t, std::size_t> m_unplaced;  // by line
};

bool isReadInBlocks(const FileRows& files, const fs::path& file) {
    const auto& dataset = files.dataset();
    return fs::is_regular_file(file) && taskNamed(dataset.task).readsBlocksOfLines(file, dataset.settings);
}

CorrectedCopy copyBlocks(const std::vector<SourceTable>& sources, const CorrectedRows& rows, const fs::path& output) {
    const auto format = dataFormatOf(sources.front().table.file);
    if (lowerAscii(output.extension().string()) != format)
        throw InputError({.file = output,
                          .cause = "A file with a token on each line is copied in its own format",
                          .remedy = std::format("Give the copy a name that ends in {}", inQuotes(format))});
    CorrectedCopy copy;
    Strings parts;
    for (const auto& source : sources) {
        if (!isReadInBlocks(*rows.files(), source.table.file))
            throw InputError({.file = source.table.file,
                              .cause = "This is in another format than the other files, so they have no one copy",
                              .remedy = "Save them all in one format"});
        parts.push_back(keptBlocksOfLines(source, rows));
        for (const auto& [line, read] : source.rowsByLine) copy.rows += source.droppedAndKept(line, rows).second;
    }
    replaceFile(output, join(parts, "\n\n"));
    return copy;
}

// A table would turn a conversation's messages, or an entity's span, into text.
std::optional<CorrectedCopy> copyJson(const std::vector<SourceTable>& sources, const CorrectedRows& rows,
                                      const fs::path& output) {
    const auto extension = lowerAscii(output.extension().string());
    if (rows.files()->answerKind() != AnswerKind::Other || (extension != ".jsonl" && extension != ".json"))
        return std::nullopt;
    Strings objects;
    for (const auto& source : sources) {
        auto kept = keptJsonObjects(source, rows);
        if (!kept) return std::nullopt;
        std::ranges::move(*kept, std::back_inserter(objects));
    }
    replaceFile(output, extension == ".json" ? "[\n" + join(objects, ",\n") + "\n]\n" : join(objects, "\n") + "\n");
    return CorrectedCopy{.rows = std::ssize(objects)};
}

bool isDelimitedCopy(const fs::path& output) {
    const auto format = tableFormatOf(output);
    return format == TableFormat::Csv || format == TableFormat::Tsv;
}

void warnOfGuardedCells(const Table& table, Strings& warnings) {
    const auto isGuarded = [](const std::string& cell) {
        return std::ranges::count(spreadsheetCell(cell), '\'') > std::ranges::count(cell, '\'');
    };
    std::size_t cells = 0;
    for (const auto& column : table.columns)
        cells += column.holdsLists ? 0 : std::ranges::count_if(column.cells, isGuarded);
    if (cells > 0)
        warnings.push_back(
            std::format("{} that a spreadsheet would run as a formula got an apostrophe in front. A copy "
                        "as .xlsx, .jsonl or .parquet has them unchanged",
                        countOf(cells, "cell")));
}

// The writers always start with the columns' names, so with no header the first row is given as those.
void writeWholeTable(Table table, bool hasHeader, const fs::path& output, const Watcher& watcher) {
    constexpr std::size_t rowsAtOnce = 4096;
    const auto total = std::ssize(table.lines);
    checkTableFits(output, total, table.columns.size());
    auto columns = outputColumnsOf(table);
    if (!hasHeader)
        for (std::size_t i = 0; i < columns.size(); ++i)
            columns[i].name = flatCell(columns[i], table.columns[i].cells.front());
    writeTableFile(output, columns, [&](TableWriter& writer) {
        for (std::size_t first = hasHeader ? 0 : 1; first < table.rows(); first += rowsAtOnce) {
            watcher.report({"Writing " + output.filename().string(), static_cast<std::int64_t>(first), total});
            std::vector<Strings> part(std::min(rowsAtOnce, table.rows() - first));
            for (auto& column : table.columns)
                for (std::size_t i = 0; i < part.size(); ++i) part[i].push_back(std::move(column.cells[first + i]));
            writer.add(part);
        }
    });
}

}

fs::path suggestedCopyPath(const FileRows& files) {
    static const Strings written{".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"};
    const auto& data = files.dataset().settings;
    // The corrections of a hub data set show where its user works.
    const bool isBesideThem = data.corrections.empty() && !files.correctionsFile().empty();
    auto path =
        isBesideThem ? files.correctionsFile().parent_path() / files.correctionsFile().stem().stem() : data.train;
    const auto first = dataFilesAt(data.train, SplitName::Train, data).front();
    auto format = dataFormatOf(first);
    if (path.extension() == ".gz") path.replace_extension();
    if (path.filename() == first.filename() || path.filename() == first.stem()) path.replace_extension();
    if (std::ranges::count(written, format) == 0 && !isReadInBlocks(files, first))
        format = files.answerKind() == AnswerKind::Other ? ".jsonl" : ".csv";
    return path += "-corrected" + format;
}

CorrectedCopy writeCorrectedCopy(const CorrectedRows& rows, const fs::path& output, const Watcher& watcher,
                                 RowSource source) {
    checkKeepsInputs(output, inputFilesOf(rows.files()->dataset().settings));
    checkKeepsInputs(output, {rows.files()->correctionsFile()});
    auto sources = SourceReader(rows, source).read(watcher);
    const auto hasBlocks = [&](const SourceTable& each) { return isReadInBlocks(*rows.files(), each.table.file); };
    if (std::ranges::any_of(sources, hasBlocks)) return copyBlocks(sources, rows, output);
    if (const auto copy = copyJson(sources, rows, output)) return *copy;

    CorrectedCopy copy{.warnings = checkTableFormat(output, "rows")};
    auto table = correctedTable(std::move(sources), rows, source == RowSource::TrainingFile, copy.warnings);
    copy.rows = std::ssize(table.lines);
    // Without one, the data's configuration reads the copy too. Columns of flags may have moved, and need their names.
    const bool hasHeader = table.hasHeader || !isDelimitedCopy(output) || copy.rows == 0 ||
                           (rows.files()->dataset().settings.label.size() > 1 && !rows.labels().formerNames.empty());
    if (hasHeader && !table.hasHeader)
        copy.warnings.emplace_back("The copy names its columns, which the data does not");
    if (isDelimitedCopy(output)) warnOfGuardedCells(table, copy.warnings);
    writeWholeTable(std::move(table), hasHeader, output, watcher);
    return copy;
}

}
