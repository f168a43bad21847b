#pragma once

#include "core/data/table.h"

// What can be told of a file before it is read as rows, or when it cannot be. Nothing here throws for a faulty file.
namespace trainyard {

struct FileFormat {
    bool isText = false;  // so data.encoding applies
    bool isWorkbook = false;
    Strings sheets;
    std::string markedEncoding;     // what its byte order mark says, if it has one
    std::optional<char> delimiter;  // with which its start gives even rows
};

FileFormat formatOfFile(const std::filesystem::path& file, const DataConfig& data);
// "comma", "tab", "none" for whole lines, or the character itself.
std::string delimiterName(char delimiter);
// Whether its start is lines of text in some encoding, unlike that of a picture, an archive or a PDF.
bool looksLikeText(const std::filesystem::path& file);
// A text file's lines around that one, as one column. If data.encoding does not fit, they hold the bytes as they are.
Table linesAround(const std::filesystem::path& file, const DataConfig& data, std::int64_t line);

// Some text from a file, and where it is.
struct Excerpt {
    std::int64_t line = 0;
    std::string text;
};

// The words around the first character beyond ASCII, which show whether the encoding is the right one.
std::optional<Excerpt> firstBeyondAscii(const Table& table);

}
