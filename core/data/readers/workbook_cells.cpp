#include "core/data/readers/workbook_cells.h"

#include "core/base/numbers.h"

#include <unicode/unistr.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <format>
#include <set>

namespace trainyard {
namespace {

// A character that XML cannot hold is written like _x000D_.
std::string withoutEscapes(std::string_view text) {
    constexpr std::size_t length = 7;
    icu::UnicodeString plain;
    for (auto start = text.find("_x"); start != std::string_view::npos; start = text.find("_x")) {
        const auto escape = text.substr(start, length);
        std::uint16_t code = 0;
        const bool isEscape = escape.size() == length && escape.ends_with('_') &&
                              std::from_chars(&escape[2], &escape.back(), code, 16).ptr == &escape.back();
        plain.append(icu::UnicodeString::fromUTF8(text.substr(0, isEscape ? start : start + 1)));
        if (isEscape && code != 0) plain.append(static_cast<char16_t>(code));
        text.remove_prefix(start + (isEscape ? length : 1));
    }
    std::string result;
    return plain.append(icu::UnicodeString::fromUTF8(text)).toUTF8String(result);
}

// Text with mixed fonts comes in runs. A reading aid for Japanese, in rPh, is no part of it.
std::string richText(pugi::xml_node element) {
    std::string text = childNamed(element, "t").text().get();
    for (const auto run : childrenNamed(element, "r")) text += childNamed(run, "t").text().get();
    return withoutEscapes(text);
}

// In full, as a spreadsheet shows it: 15 digits, and then zeros.
std::string wholeNumberText(double number) {
    if (number < 1e15) return std::format("{:.0f}", std::fabs(number));
    const auto rounded = std::format("{:.14e}", number);
    auto digits = replaced(rounded.substr(0, rounded.find('e')), ".", "");
    digits.resize(1 + *parseInteger(rounded.substr(rounded.find('e') + 1)), '0');
    return digits;
}

// Whether a number format has a day or a year, outside its quoted text and its [colours].
bool formatsDates(std::string_view code) {
    char closing = 0;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (closing != 0)
            closing = code[i] == closing ? '\0' : closing;
        else if (code[i] == '"' || code[i] == '[')
            closing = code[i] == '[' ? ']' : '"';
        else if (code[i] == '\\')
            ++i;
        else if (std::string_view("dDyY").find(code[i]) != std::string_view::npos)
            return true;
    }
    return false;
}

}

WorkbookCells::WorkbookCells(WorkbookPackage& package, const std::string& workbookPart, bool keepsIds)
    : m_keepsIds(keepsIds) {
    const auto system = attributeNamed(childNamed(package.root(workbookPart), "workbookPr"), "date1904");
    m_countsFrom1904 = system == "1" || system == "true";
    std::set<std::string> done;
    for (const auto& [id, related] : package.relationshipsOf(workbookPart)) {
        if (!done.insert(related.type).second) continue;
        if (related.type == "styles") readStyles(package.root(related.part));
        if (related.type != "sharedStrings") continue;
        for (const auto item : childrenNamed(package.root(related.part), "si")) m_sharedTexts.push_back(richText(item));
    }
}

void WorkbookCells::readStyles(pugi::xml_node styles) {
    std::set<std::string_view> dateFormats{"14", "15", "16", "17", "22"};  // the built-in ones
    std::map<std::string_view, std::size_t> digits;                        // of formats such as 00000, for ids
    for (const auto format : childrenNamed(childNamed(styles, "numFmts"), "numFmt")) {
        constexpr std::size_t mostDigits = 30;
        const auto code = attributeNamed(format, "formatCode");
        if (formatsDates(code)) dateFormats.insert(attributeNamed(format, "numFmtId"));
        if (code.size() <= mostDigits && code.find_first_not_of('0') == std::string_view::npos)
            digits[attributeNamed(format, "numFmtId")] = code.size();
    }
    for (const auto style : childrenNamed(childNamed(styles, "cellXfs"), "xf")) {
        m_styleIsDate.push_back(dateFormats.contains(attributeNamed(style, "numFmtId")));
        m_styleDigits.push_back(digits[attributeNamed(style, "numFmtId")]);
    }
}

// With all the digits that were stored, and the zeros that are shown before them.
std::string WorkbookCells::idText(pugi::xml_node cell, double number, std::size_t style) const {
    const std::string_view stored = childNamed(cell, "v").text().get();
    const bool isDigits = number >= 1e15 && stored.find_first_not_of("0123456789") == std::string_view::npos;
    const auto whole = isDigits ? std::string(stored) : wholeNumberText(number);
    const auto digits = style < m_styleDigits.size() ? m_styleDigits[style] : 0;
    return std::string(digits - std::min(digits, whole.size()), '0') + whole;
}

std::string WorkbookCells::numberText(pugi::xml_node cell, double number) const {
    using namespace std::chrono;
    const auto style = static_cast<std::size_t>(parseInteger(attributeNamed(cell, "s")).value_or(0));
    const bool isDate = style < m_styleIsDate.size() && m_styleIsDate[style] && number >= 1 && number < 2'900'000;
    if (m_keepsIds && !isDate && number >= 0 && number < 1e20 && number == std::floor(number))
        return idText(cell, number, style);
    if (!isDate) return std::format("{:.15g}", number);  // a spreadsheet shows no more digits
    const sys_days start = m_countsFrom1904 ? 1904y / January / 1 : 1899y / December / 30;
    const auto time = start + seconds(std::llround(number * 86'400));
    return number == std::floor(number) ? std::format("{:%F}", time) : std::format("{:%F %T}", time);
}

std::optional<std::string> WorkbookCells::textOf(pugi::xml_node cell) const {
    const auto type = attributeNamed(cell, "t");
    if (type == "inlineStr") return richText(childNamed(cell, "is"));
    const std::string_view value = childNamed(cell, "v").text().get();
    if (value.empty()) return "";
    if (type == "b") return value == "0" ? "FALSE" : "TRUE";
    if (type == "s") {
        const auto place = static_cast<std::size_t>(parseInteger(value).value_or(-1));
        return place < m_sharedTexts.size() ? std::optional(m_sharedTexts[place]) : std::nullopt;
    }
    const auto number = type.empty() || type == "n" ? parseNumber(value) : std::nullopt;
    return number ? numberText(cell, *number) : withoutEscapes(value);
}

}
