#include "core/data/file_format.h"

#include "core/base/files.h"
#include "core/data/readers/table_reader.h"
#include "core/data/readers/text_stream.h"
#include "core/data/records.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

std::string encodingByMark(std::string_view start) {
    using namespace std::string_view_literals;
    if (start.starts_with("\xef\xbb\xbf")) return "UTF-8";
    if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
    return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ? "UTF-16" : "";
}

char delimiterAtStartOf(const fs::path& file, const DataConfig& data) {
    LineParts lines(file, data, forPrediction.partBytes);
    const auto text = lines.extend();
    const char usual = dataFormatOf(file) == ".csv" ? ',' : '\t';
    return evenRecords(text, file, usual, data, {.isLast = lines.reachesEnd()}).dialect.delimiter;
}

std::string textThroughLine(const fs::path& file, const DataConfig& data, std::int64_t line) {
    constexpr std::size_t mostBytes = 64 << 20;
    try {
        TextStream stream(file, data);
        std::string text;
        for (std::int64_t lines = 0; !stream.ended() && lines < line && text.size() < mostBytes;) {
            const auto known = text.size();
            stream.append(text, 1);
            lines += std::ranges::count(std::string_view(text).substr(known), '\n');
        }
        return text;
    } catch (const InputError&) {
        if (lowerAscii(file.extension().string()) == ".gz") return "";
    }
    auto bytes = readFileStart(file, mostBytes);
    std::erase(bytes, '\0');
    return bytes;
}

std::string wordsAround(std::string_view text, std::size_t place) {
    constexpr std::size_t reach = 40;
    const auto start = place < reach ? 0 : place - reach;  // all before `place` is ASCII
    auto end = std::min(text.size(), place + reach);
    while (end < text.size() && continuesCharacter(text[end])) ++end;
    return replaced(text.substr(start, end - start), listSeparator, ", ");
}

}

FileFormat formatOfFile(const fs::path& file, const DataConfig& data) {
    FileFormat format;
    try {
        format.isText = isTextFile(file);
        format.isWorkbook = fs::is_regular_file(file) && isWorkbook(file);
        if (format.isWorkbook) format.sheets = sheetNamesOf(file);
        if (format.isText) format.markedEncoding = encodingByMark(readFileStart(file, 4));
        if (format.isText) format.delimiter = delimiterAtStartOf(file, data);
    } catch (const InputError&) {
        return format;  // reading it reports the fault
    }
    return format;
}

std::string delimiterName(char delimiter) {
    static const std::map<char, std::string> names{{',', "comma"},        {'\t', "tab"},  {';', "semicolon"},
                                                   {'|', "vertical bar"}, {' ', "space"}, {noDelimiter, "none"}};
    return names.contains(delimiter) ? names.at(delimiter) : std::string(1, delimiter);
}

bool looksLikeText(const fs::path& file) {
    std::error_code absent;
    if (!fs::is_regular_file(file, absent)) return false;
    try {
        const auto start = readFileStart(file, 1 << 14);
        const auto isControl = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < 0x1a); };
        return !encodingByMark(start).empty() ||
               (!start.starts_with("%PDF") && !start.starts_with('<') && std::ranges::none_of(start, isControl) &&
                trimmed(start).find_first_of("\r\n") != std::string_view::npos);
    } catch (const InputError&) {
        return false;
    }
}

Table linesAround(const fs::path& file, const DataConfig& data, std::int64_t line) {
    constexpr std::int64_t shownLines = 200;
    constexpr std::int64_t linesBefore = 3;
    constexpr std::int64_t linesInSight = 10;
    constexpr std::size_t longestLine = 1000;
    const auto first = line <= linesInSight ? 1 : line - linesBefore;
    Table table{.file = file, .columns = {{}}};
    try {
        const auto text = withLineFeeds(textThroughLine(file, data, first + shownLines));
        std::size_t start = 0;
        for (std::int64_t number = 1; start < text.size() && number < first + shownLines; ++number) {
            const auto end = std::min(text.find('\n', start), text.size());
            if (number >= first) {
                table.lines.push_back(number);
                table.columns[0].cells.push_back(text.substr(start, std::min(end - start, longestLine)));
            }
            start = end + 1;
        }
    } catch (const InputError&) {
        return table;  // it cannot be opened, which the caller has found too
    }
    return table;
}

std::optional<Excerpt> firstBeyondAscii(const Table& table) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
        for (const auto& column : table.columns) {
            const auto& cell = column.cells[row];
            const auto found = std::ranges::find_if(cell, [](unsigned char byte) { return byte > 127; });
            if (found != cell.end()) return Excerpt{table.lines[row], wordsAround(cell, found - cell.begin())};
        }
    }
    return std::nullopt;
}

}
