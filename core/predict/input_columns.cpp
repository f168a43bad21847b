#include "core/predict/input_columns.h"

#include "core/base/numbers.h"

#include <format>

namespace trainyard {
namespace {

// A column that the part lacks is null, and counts as empty.
bool holdsSource(const TableColumn* column, const Examples& rows, std::size_t source) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto sources = rows[row].sources();
        const auto text = source < sources.size() ? sources[source] : std::string_view();
        if (column ? column->cells[row] != text : !text.empty()) return false;
    }
    return true;
}

}

std::string sourceName(std::size_t source) {
    return source == 0 ? "text" : source == 1 ? "text_pair" : std::format("text_{}", source + 1);
}

std::vector<InputColumns::Key> InputColumns::keysOf(const std::vector<TableColumn>& part) {
    std::map<std::string, std::size_t> seen;
    std::vector<Key> keys;
    keys.reserve(part.size());
    for (const auto& column : part) keys.emplace_back(column.name, seen[column.name]++);
    return keys;
}

void InputColumns::add(const Examples& rows, const std::vector<TableColumn>& part) {
    if (rows.empty()) return;
    for (const auto& row : rows) m_sourceCount = std::max(m_sourceCount, row.sources().size());
    for (const auto& key : keysOf(part)) {
        if (!m_places.try_emplace(key, m_entries.size()).second) continue;
        auto& entry = m_entries.emplace_back(OutputColumn{.name = key.first, .type = CellType::Unknown});
        for (std::size_t source = 0; source < m_sourceCount && !m_hasRows; ++source) entry.sources.insert(source);
    }
    m_hasRows = true;

    std::vector<const TableColumn*> given(m_entries.size());
    const auto places = placesOf(part);
    for (std::size_t i = 0; i < part.size(); ++i) {
        given[places[i]] = &part[i];
        auto& [column, sources, hasLongIntegers] = m_entries[places[i]];
        const auto type = outputColumnOf(part[i]).type;
        const auto isLong = [](const std::string& cell) { return cell.size() > std::numeric_limits<double>::digits10; };
        hasLongIntegers = hasLongIntegers || (type == CellType::Integer && std::ranges::any_of(part[i].cells, isLong));
        column.type = commonType(column.type, type);
        if (column.type == CellType::Real && hasLongIntegers) column.type = CellType::Text;
        column.holdsLists = column.holdsLists || part[i].holdsLists;
    }
    for (std::size_t i = 0; i < m_entries.size(); ++i)
        std::erase_if(m_entries[i].sources, [&](std::size_t source) { return !holdsSource(given[i], rows, source); });
}

std::optional<std::size_t> InputColumns::holderOf(std::size_t source) const {
    std::optional<std::size_t> holder;
    for (std::size_t i = 0; i < m_entries.size(); ++i)
        if (m_entries[i].sources.contains(source) && (!holder || m_entries[i].column.name == sourceName(source)))
            holder = i;
    return holder;
}

OutputColumns InputColumns::columns() const {
    OutputColumns columns;
    columns.reserve(m_entries.size());
    for (const auto& entry : m_entries) {
        auto column = entry.column;
        const auto& sources = entry.sources;
        if (column.name.empty())
            column.name = !sources.empty() && holderOf(*sources.begin()) == columns.size()
                              ? sourceName(*sources.begin())
                              : std::format("column_{}", columns.size() + 1);
        column.name = unusedName(column.name, columns);
        columns.push_back(std::move(column));
    }
    return columns;
}

std::size_t InputColumns::find(const Column& column) const {
    Strings names;
    for (const auto& each : columns()) names.push_back(each.name);
    const auto* name = std::get_if<std::string>(&column);
    if (name) {
        if (const auto exact = std::ranges::find(names, *name); exact != names.end()) return exact - names.begin();
        const auto fold = [](const std::string& text) { return lowerAscii(trimmed(text)); };
        if (std::ranges::count(names, fold(*name), fold) == 1)
            return std::ranges::find(names, fold(*name), fold) - names.begin();
    }
    const auto position = name ? parseInteger(*name) : std::get<std::int64_t>(column);
    if (position && *position >= 0 && *position < std::ssize(names)) return *position;
    throw InputError(
        {.file = m_file,
         .cause = std::format("This has no column {} to keep", name ? inQuotes(*name) : std::to_string(*position)),
         .remedy = names.empty() ? "It is not a table, so keep none"
                                 : "Name any of " + listOf(names, 20) + ", or give positions from 0"});
}

std::vector<std::size_t> InputColumns::placesOf(const std::vector<TableColumn>& part) const {
    std::vector<std::size_t> places;
    places.reserve(part.size());
    for (const auto& key : keysOf(part)) {
        const auto found = m_places.find(key);
        if (found == m_places.end())
            throw InputError({.file = m_file, .cause = "This changed while it was being predicted"});
        places.push_back(found->second);
    }
    return places;
}

Strings InputColumns::cellsOf(const std::vector<TableColumn>& part, const std::vector<std::size_t>& places,
                              std::size_t row) const {
    Strings cells(m_entries.size());
    for (std::size_t i = 0; i < part.size(); ++i) cells[places[i]] = part[i].cells[row];
    return cells;
}

}
