#include "core/curation/row_query.h"

#include "core/base/numbers.h"

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace trainyard {
namespace {

constexpr std::size_t rowsBetweenReports = 8192;

// Also makes an accent the same whether or not it is a character of its own, and any run of spaces one space, as the
// table shows it.
void foldForSearch(std::string& text) {
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
        auto status = U_ZERO_ERROR;
        const auto* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
        if (U_FAILURE(status)) throw Error({.cause = "ICU's data for folding letter case is missing"});
        const auto folded = normalizer->normalize(icu::UnicodeString::fromUTF8(text), status);
        text.clear();
        folded.toUTF8String(text);
    }
    for (auto& byte : text) {
        if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
        if (byte >= '\t' && byte <= '\r') byte = ' ';
    }
    const auto areSpaces = [](char first, char second) { return first == ' ' && second == ' '; };
    text.erase(std::ranges::unique(text, areSpaces).begin(), text.end());
}

Strings searchTermsOf(std::string search) {
    foldForSearch(search);
    const auto parts = split(search, "\"");
    Strings terms;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        // A quote that is not closed is a character to look for, as in 12".
        const bool isOpen = parts.size() % 2 == 0 && i + 2 == parts.size();
        const auto part = isOpen ? parts[i] + '"' + parts[i + 1] : parts[i];
        std::ranges::copy(i % 2 == 1 ? Strings{part} : split(part, " "), std::back_inserter(terms));
        if (isOpen) break;
    }
    std::erase(terms, "");
    return terms;
}

bool isOfKind(const RowList& list, std::size_t row, RowKind kind) {
    const auto& rows = list.rows();
    switch (kind) {
    case RowKind::Kept: return !rows.isDropped(row);
    case RowKind::Duplicates: return list.marks(row).any();
    case RowKind::Repeats: return list.marks(row).repeat;
    case RowKind::Conflicts: return list.marks(row).conflict;
    case RowKind::Leaks: return list.marks(row).leak;
    case RowKind::Corrected: return rows.isRelabelled(row) || rows.isDropped(row) || rows.isAdded(row);
    case RowKind::Relabelled: return rows.isRelabelled(row);
    case RowKind::Dropped: return rows.isDropped(row);
    case RowKind::Added: return rows.isAdded(row);
    case RowKind::All: break;
    }
    return true;
}

class RowMatcher {
public:
    RowMatcher(const RowList& list, const RowQuery& query)
        : m_list(list), m_query(query), m_terms(searchTermsOf(query.search)) {
        for (const auto& name : list.rows().labels().names)
            m_isWanted.push_back(std::ranges::count(query.labels, name) > 0);
    }

    bool matches(std::size_t row) {
        if (m_query.split && m_list.rows().split(row) != *m_query.split) return false;
        return isOfKind(m_list, row, m_query.kind) && hasLabel(row) && hasTerms(row);
    }

private:
    bool hasLabel(std::size_t row) const {
        return m_query.labels.empty() ||
               std::ranges::any_of(m_list.rows().labelsOf(row), [&](int label) { return m_isWanted[label]; });
    }

    bool hasTerms(std::size_t row) {
        using Kind = RowColumn::Kind;
        if (m_terms.empty()) return true;
        m_cells.clear();
        for (const auto& column : m_list.columns())
            if (column.kind != Kind::Line && column.kind != Kind::Split && column.kind != Kind::Status)
                m_cells.append(m_list.cell(row, column)).append(listSeparator);
        foldForSearch(m_cells);
        return std::ranges::all_of(m_terms,
                                   [&](const std::string& term) { return m_cells.find(term) != std::string::npos; });
    }

    const RowList& m_list;
    const RowQuery& m_query;
    Strings m_terms;
    std::vector<bool> m_isWanted;
    std::string m_cells;  // kept for its memory
};

template <typename Less>
void sortRowsBy(std::vector<std::size_t>& rows, const Less& isLess, const Watcher& watcher) {
    std::vector<std::size_t> places(rows.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, [&](std::size_t first, std::size_t second) {
        if (watcher.stop.stop_requested()) throw Stopped();
        return isLess(first, second);
    });
    for (auto& place : places) place = rows[place];
    rows = std::move(places);
}

void sortByColumn(std::vector<std::size_t>& rows, const RowList& list, const RowQuery& query, const Watcher& watcher) {
    const auto& column = list.columns().at(*query.sortColumn);
    Strings texts;
    std::vector<double> numbers;
    texts.reserve(rows.size());
    bool areNumbers = true;
    for (const auto row : rows) {
        if (texts.size() % rowsBetweenReports == 0) watcher.report({"Sorting", std::ssize(texts), std::ssize(rows)});
        auto& text = texts.emplace_back(list.cell(row, column));
        foldForSearch(text);
        const auto number = areNumbers ? parseNumber(text) : std::nullopt;
        areNumbers = areNumbers && (number || text.empty());
        if (areNumbers) numbers.push_back(number.value_or(0));
    }
    const auto isLess = [&](std::size_t first, std::size_t second) {
        if (texts[first].empty() || texts[second].empty()) return !texts[first].empty();
        if (query.descending) std::swap(first, second);
        // Long ids differ in digits that a double lacks.
        if (areNumbers && numbers[first] != numbers[second]) return numbers[first] < numbers[second];
        return texts[first] < texts[second];
    };
    sortRowsBy(rows, isLess, watcher);
}

void bringLikeRowsTogether(std::vector<std::size_t>& rows, const RowList& list, const Watcher& watcher) {
    std::unordered_map<std::uint64_t, std::size_t> groups;
    std::vector<std::size_t> groupOf;
    groupOf.reserve(rows.size());
    for (const auto row : rows) groupOf.push_back(groups.emplace(list.likeness(row), groups.size()).first->second);
    sortRowsBy(rows, [&](std::size_t first, std::size_t second) { return groupOf[first] < groupOf[second]; }, watcher);
}

}

std::vector<std::size_t> findRows(const RowList& list, const RowQuery& query, const Watcher& watcher) {
    RowMatcher matcher(list, query);
    const auto all = list.inFileOrder();
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (i % rowsBetweenReports == 0) watcher.report({"Searching", static_cast<std::int64_t>(i), std::ssize(all)});
        if (matcher.matches(all[i])) found.push_back(all[i]);
    }
    const auto duplicateKinds = {RowKind::Duplicates, RowKind::Repeats, RowKind::Conflicts, RowKind::Leaks};
    if (query.sortColumn)
        sortByColumn(found, list, query, watcher);
    else if (std::ranges::count(duplicateKinds, query.kind) > 0)
        bringLikeRowsTogether(found, list, watcher);
    return found;
}

}
