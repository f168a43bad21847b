#include "core/base/markdown.h"

#include "core/base/path_text.h"

#include <cctype>
#include <format>

namespace trainyard {

std::string markdownText(std::string_view text) {
    const auto isInWord = [&](std::size_t place) {
        return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
    };
    std::string shown;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool isMarkup = std::string_view(R"(\`*_[]<>|~&#$)").find(text[i]) != std::string_view::npos;
        // An underscore inside a word starts no emphasis, and labels are full of them.
        if (isMarkup && (text[i] != '_' || !isInWord(i - 1) || !isInWord(i + 1))) shown += '\\';
        shown += static_cast<unsigned char>(text[i]) < ' ' ? ' ' : text[i];
    }
    return pathToText(shown);
}

std::string markdownTable(const std::vector<Strings>& rows, std::size_t firstNumber) {
    std::string table;
    for (const auto& row : rows) {
        table += "| " + join(row, " | ") + " |\n";
        if (&row != &rows.front()) continue;
        for (std::size_t column = 0; column < row.size(); ++column) table += column < firstNumber ? "|---" : "|--:";
        table += "|\n";
    }
    return table;
}

std::string markdownCode(std::string_view language, std::string_view lines) {
    std::string fence = "```";
    while (lines.find(fence) != std::string_view::npos) fence += '`';
    return std::format("{0}{1}\n{2}{0}\n", fence, language, lines);
}

}
