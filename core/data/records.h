#pragma once

#include "core/config/config.h"
#include "core/data/table.h"

// Arrow splits delimited text into cells, but it has to be told the dialect, wants rows of one width and
// doesn't say which line a row came from. This supplies all three.
namespace trainyard {

// For a file whose lines are not divided. It is ASCII's record separator, which texts do not hold.
inline constexpr char noDelimiter = '\x1e';

struct Dialect {
    char delimiter = ',';
    std::optional<char> quote;
    bool isSpaced = false;  // the spaces after a delimiter belong to it, as in a file that was typed
};

struct EvenRecords {
    std::string text;  // one record of `width` cells for each of `lines`
    Dialect dialect;
    std::size_t width = 0;
    std::vector<std::int64_t> lines;
    std::optional<Problem> unevenStart;
    Strings warnings;
    std::vector<BlankRow> blankRows;
    std::size_t usualCells = 0;  // in a record, with the empty ones at its right
    std::size_t bytesRead = 0;   // the rest is the start of a record that ends in the next part
    std::int64_t nextLine = 1;
};

// Which part of its file a text is. It starts with a record, and ends with a line.
struct TextPart {
    std::int64_t firstLine = 1;
    bool isLast = true;
    bool notesBlankRows = false;
    std::size_t width = 0;  // those of the parts before it, if any had records
    std::size_t usualCells = 0;
    bool isSpaced = false;
};

// `usual` is the delimiter that the file's extension suggests. Throws InputError.
EvenRecords evenRecords(std::string_view text, const std::filesystem::path& file, char usual, const DataConfig& format,
                        const TextPart& part = {});

}
