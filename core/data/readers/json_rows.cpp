#include "core/data/readers/json_rows.h"

#include "core/data/limits.h"

#include <arrow/scalar.h>

#include <array>
#include <charconv>

namespace trainyard {
namespace {

void appendItems(const Json& list, Strings& items) {
    for (const auto& item : list) {
        const auto isAll = [&](auto test) { return item.is_array() && std::ranges::all_of(item, test); };
        if (isAll(&Json::is_string) || (isAll(&Json::is_number) && item.size() == 1))
            appendItems(item, items);  // as a list of lists in Parquet is read
        else
            items.push_back(item.is_structured() ? item.dump() : cellText(item));
    }
}

// Whether the text starts with the escape of one of the 1024 surrogates from `first` on.
bool startsWithSurrogate(std::string_view json, unsigned first) {
    if (!json.starts_with("\\u") || json.size() < 6) return false;
    const auto digits = json.substr(2, 4);
    unsigned code = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
    return code >= first && code < first + 0x400;
}

CellType typeOfValue(const Json& value) {
    auto type = value.is_null() || value.is_array() ? CellType::Unknown : CellType::Text;
    if (value.is_boolean()) type = CellType::Boolean;
    if (value.is_number()) type = value.is_number_float() ? CellType::Real : CellType::Integer;
    if (value.is_array())
        for (const auto& item : value)
            type = commonType(type, item.is_structured() ? CellType::Text : typeOfValue(item));
    return type;
}

// The length of the number that the text starts with, and whether it is whole and too long for 64 bits.
std::pair<std::size_t, bool> numberAtStart(std::string_view json) {
    const auto number = json.substr(0, json.find_first_not_of("0123456789+-.eE"));
    const auto overflows = [&](auto value) {
        const auto [end, error] =
            std::from_chars(std::to_address(number.begin()), std::to_address(number.end()), value);
        return error == std::errc::result_out_of_range && end == std::to_address(number.end());
    };
    return {number.size(), number.starts_with('-') ? overflows(std::int64_t()) : overflows(std::uint64_t())};
}

bool isEmptyColumn(const TableColumn& column) { return std::ranges::all_of(column.cells, &std::string::empty); }

}

std::string cellText(const Json& value) {
    if (value.is_null()) return "";
    if (value.is_string()) return value.get<std::string>();
    // Arrow spells 2.0 as 2, which makes it the same label as in a Parquet file.
    return value.is_number_float() ? arrow::DoubleScalar(value.get<double>()).ToString() : value.dump();
}

void JsonRows::add(const Json& object, std::int64_t line) {
    m_table.lines.push_back(line);
    addMembers(object, "");
}

void JsonRows::addMembers(const Json& object, const std::string& prefix) {
    for (const auto& [key, value] : object.items()) {
        if (value.is_object()) {
            addMembers(value, prefix + key + ".");
            continue;
        }
        const auto place = placeOf(prefix + key);
        auto& column = m_table.columns[place];
        Strings items;
        if (value.is_array()) appendItems(value, items);
        column.holdsLists = column.holdsLists || value.is_array();
        column.type = commonType(column.type, typeOfValue(value));
        column.cells.push_back(value.is_array() ? join(items, listSeparator) : cellText(value));
        m_rowsOfCells[place].push_back(m_table.rows() - 1);
    }
}

std::size_t JsonRows::placeOf(const std::string& name) {
    const auto [entry, isNew] = m_places.try_emplace(name, m_table.columns.size());
    if (!isNew) return entry->second;
    if (name.size() > 1000)
        throw InputError({m_table.file, m_table.lines.back(), "", "A key is over 1,000 bytes long"});
    if (m_places.size() % 256 == 0) checkTableSize(m_table.file, 0, m_places.size());
    m_table.columns.push_back({.name = name});
    m_rowsOfCells.emplace_back();
    return entry->second;
}

Table JsonRows::finish() {
    checkTableSize(m_table.file, m_table.rows(), m_table.columns.size());
    for (std::size_t place = 0; place < m_table.columns.size(); ++place) {
        auto& cells = m_table.columns[place].cells;
        auto given = std::exchange(cells, Strings(m_table.rows()));
        for (std::size_t i = 0; i < given.size(); ++i) cells[m_rowsOfCells[place][i]] = std::move(given[i]);
    }
    // A key that is null in some rows and an object in the others is no column itself.
    std::erase_if(m_table.columns, [&](const TableColumn& column) {
        const auto member = m_places.lower_bound(column.name + ".");
        return member != m_places.end() && member->first.starts_with(column.name + ".") && isEmptyColumn(column);
    });
    return std::move(m_table);
}

std::string withoutBareWords(std::string_view json, const DataConfig& format, bool keepsIds) {
    const std::array<std::pair<std::string_view, std::string_view>, 3> words{
        {{"NaN", format.readsAsFirstRelease() ? "\"nan\"" : "null"},
         {"Infinity", "\"inf\""},
         {"-Infinity", "\"-inf\""}}};
    std::string text;
    text.reserve(json.size());
    for (bool inString = false; !json.empty();) {
        const auto isNext = [&](const auto& word) { return json.starts_with(word.first); };
        if (const auto* word = inString ? words.end() : std::ranges::find_if(words, isNext); word != words.end()) {
            text += word->second;
            json.remove_prefix(word->first.size());
            continue;
        }
        if (keepsIds && !inString && (json.front() == '-' || (json.front() >= '0' && json.front() <= '9'))) {
            const auto [length, isTooLong] = numberAtStart(json);
            const auto* quote = isTooLong ? "\"" : "";
            text.append(quote).append(json.substr(0, length)).append(quote);
            json.remove_prefix(length);
            continue;
        }
        if (json.front() == '"') inString = !inString;
        const bool isHigh = startsWithSurrogate(json, 0xd800);
        const bool isPair = isHigh && startsWithSurrogate(json.substr(6), 0xdc00);
        if (!isPair && (isHigh || startsWithSurrogate(json, 0xdc00))) {
            text += "\\ufffd";
            json.remove_prefix(6);
            continue;
        }
        const std::size_t escapeLength = isPair ? 12 : 2;
        const auto piece = json.substr(0, json.front() == '\\' ? escapeLength : 1);
        text += piece;
        json.remove_prefix(piece.size());
    }
    return text;
}

}
