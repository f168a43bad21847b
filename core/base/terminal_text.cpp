#include "core/base/terminal_text.h"

#include <algorithm>
#include <format>

namespace trainyard {

std::string printable(std::string_view text) {
    std::string safe;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const bool highControl = byte == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
        if (highControl) ++i;
        safe += highControl || byte == 0x7f || (byte < 0x20 && byte != '\n' && byte != '\t') ? '?' : text[i];
    }
    return safe;
}

std::string formatTable(const std::vector<Strings>& rows, std::size_t firstNumber) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const auto& row : rows) {
        Strings cells;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const auto cell = replaced(printable(row[i]), "\n", " ");
            cells.push_back(i < firstNumber ? std::format("{:<{}}", cell, widths[i])
                                            : std::format("{:>{}}", cell, widths[i]));
        }
        const auto line = join(cells, "  ");
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

}
