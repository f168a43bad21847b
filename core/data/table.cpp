#include "core/data/table.h"

#include "core/data/limits.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/text_stream.h"

namespace trainyard {

namespace fs = std::filesystem;

void Table::dropFirstRows(std::size_t count) {
    const auto end = static_cast<std::ptrdiff_t>(count);
    for (auto& column : columns) column.cells.erase(column.cells.begin(), column.cells.begin() + end);
    lines.erase(lines.begin(), lines.begin() + end);
}

std::string readText(const fs::path& file, const std::string& encoding) {
    std::string text;
    TextStream(file, {.encoding = encoding}).append(text, wholeFile);
    return text;
}

std::string dataFormatOf(const fs::path& file) {
    const auto extension = lowerAscii(file.extension().string());
    return extension == ".gz" ? lowerAscii(file.stem().extension().string()) : extension;
}

const Strings& tableExtensions() {
    // fastText's tutorials name files after their split.
    static const Strings extensions{".csv",     ".tsv", ".txt", ".xlsx",  ".xlsm",  ".json", ".jsonl", ".ndjson",
                                    ".parquet", ".tab", ".dat", ".train", ".valid", ".dev",  ".test",  ".spacy"};
    return extensions;
}

bool isDataFile(const fs::path& file) {
    const auto format = dataFormatOf(file);
    return format.empty() || std::ranges::count(tableExtensions(), format) > 0;
}

Table readTable(const fs::path& file, const DataConfig& format) {
    return firstPartOf(*openTableReader(file, format, {}), file);
}

}
