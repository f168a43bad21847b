#pragma once

#include "core/config/config.h"

// Arrow splits delimited text into cells, but it has to be told the dialect, wants rows of one width and
// doesn't say which line a row came from. This supplies all three.
namespace trainyard {

struct Dialect {
    char delimiter = ',';
    std::optional<char> quote;
};

struct EvenRecords {
    std::string text;  // one record of `width` cells for each of `lines`
    Dialect dialect;
    std::size_t width = 0;
    std::vector<std::int64_t> lines;
    std::optional<Problem> unevenStart;
    Strings warnings;
};

// `usual` is the delimiter that the file's extension suggests. Throws InputError.
EvenRecords evenRecords(std::string_view text, const std::filesystem::path& file, char usual, const DataConfig& format);

}
