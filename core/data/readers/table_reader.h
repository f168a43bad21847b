#pragma once

#include "core/data/table.h"

#include <memory>

// A reader for each kind of data file. Errors are InputError.
namespace trainyard {

inline constexpr std::size_t wholeFile = SIZE_MAX;

struct ReadOptions {
    std::size_t partBytes = wholeFile;  // roughly; a workbook, a JSON array or a folder is always one part
    bool keepsEveryRow = false;         // notes the blank rows, and keeps those that an export has no answer for

    // Whether a number keeps its padding and all its digits. Earlier runs keep the labels that they had without.
    bool keepsIds(const DataConfig& format) const { return keepsEveryRow || format.readingVersion >= 3; }
};

inline constexpr ReadOptions forPrediction{.partBytes = 1 << 20, .keepsEveryRow = true};

class TableReader {
public:
    virtual ~TableReader() = default;

    // The next rows, perhaps none, or nothing at the end. Only the first part with rows can hold a header as a row.
    virtual std::optional<Table> next() = 0;
};

// Chooses the reader by the extension. If that leaves the format open, the first bytes decide.
std::unique_ptr<TableReader> openTableReader(const std::filesystem::path& file, const DataConfig& format,
                                             const ReadOptions& options);
// The first part that has rows, with the blank rows before it. Throws if there is none.
Table firstPartOf(TableReader& reader, const std::filesystem::path& file);
// Whether data.encoding applies to it.
bool isTextFile(const std::filesystem::path& file);
bool isWorkbook(const std::filesystem::path& file);

// The readers that openTableReader chooses among.
std::unique_ptr<TableReader> openDelimited(const std::filesystem::path& file, const DataConfig& format,
                                           const ReadOptions& options);
std::unique_ptr<TableReader> openJsonLines(const std::filesystem::path& file, const DataConfig& format,
                                           const ReadOptions& options);
std::unique_ptr<TableReader> openFastText(const std::filesystem::path& file, const DataConfig& format,
                                          const ReadOptions& options);
std::unique_ptr<TableReader> openParquet(const std::filesystem::path& file, const DataConfig& format,
                                         const ReadOptions& options);
Table readJsonDocument(const std::filesystem::path& file, const DataConfig& format, const ReadOptions& options);
Table readWorkbook(const std::filesystem::path& file, const DataConfig& format, const ReadOptions& options);
Table readSpacyDocuments(const std::filesystem::path& file, const DataConfig& format, const ReadOptions& options);
Table readClassFolders(const std::filesystem::path& folder, const DataConfig& format);

// `start` is the start of a file's text.
bool looksLikeFastText(std::string_view start);
bool looksLikeJsonLines(std::string_view start);
// Those that are not hidden.
Strings sheetNamesOf(const std::filesystem::path& workbook);

}
