#include "core/tasks/embedding/layout.h"

#include "core/data/column_shapes.h"
#include "core/data/columns.h"
#include "core/data/score_columns.h"
#include "core/tasks/embedding/cells.h"

#include <algorithm>
#include <format>
#include <set>

namespace trainyard {
namespace {

constexpr const char* howToReplaceIds = "Put the texts in place of any ids";
constexpr const char* howToReadPlainPairs =
    "To take every pair as belonging together, name just data.text and data.text_pair";

class EmbeddingColumnFinder {
public:
    EmbeddingColumnFinder(const Table& table, DataConfig data) : m_table(table), m_data(std::move(data)) {
        checkCounts();
        for (const auto& column : m_data.text) take(column, "data.text");
        if (m_data.textPair) take(*m_data.textPair, "data.text_pair");
        for (const auto& column : m_data.label) take(column, "data.label");
        for (const auto& column : m_data.negatives) take(column, "data.negatives");
    }

    DataConfig find() && {
        if (!m_data.text.empty() && m_data.textPair) return std::move(m_data);
        if (m_data.label.empty() && m_data.negatives.empty())
            for (const auto place : columnsNamedAs(m_table, NamedPart::Negative))
                if (!m_taken.contains(place)) m_data.negatives.push_back(claim(place));
        findTextsByNames();
        findTextsByOrder();
        if (m_data.label.empty() && m_data.negatives.empty()) findScores();
        return std::move(m_data);
    }

private:
    void checkCounts() const {
        if (m_data.text.size() > 1)
            throw InputError({.key = "data.text",
                              .cause = "data.text lists several columns, and embedding takes one of anchors",
                              .remedy = "Name the positives in data.text_pair, and any negatives in data.negatives"});
        if (m_data.label.size() > 1)
            throw InputError({.key = "data.label",
                              .cause = "data.label lists several columns, and a pair has one score",
                              .remedy = "Name one"});
        if (!m_data.label.empty() && !m_data.negatives.empty())
            throw InputError({.key = "data.negatives",
                              .cause = "data.label gives each pair a score, and scored pairs have no negatives",
                              .remedy = "Leave out data.label or data.negatives"});
    }

    void take(const Column& column, const std::string& key) {
        const auto place = findColumn(m_table, column, key);
        if (!m_taken.insert(place).second)
            throw InputError({.key = key,
                              .cause = std::format("{} names the column {}, which has another role too", key,
                                                   columnInWords(m_table, place)),
                              .remedy = "Give each column one role"});
    }

    Column claim(std::size_t place) {
        m_taken.insert(place);
        return referenceTo(m_table, place);
    }

    ColumnPlaces untaken(ColumnPlaces places) const {
        std::erase_if(places, [&](std::size_t place) { return m_taken.contains(place); });
        return places;
    }

    InputError unclear(const std::string& key, const ColumnPlaces& places, const char* what) const {
        return InputError({.file = m_table.file,
                           .key = key,
                           .cause = std::format("It is not clear which of the columns {} holds the {}",
                                                columnsInWords(m_table, places), what),
                           .remedy = "Name the anchors in data.text, the positives in data.text_pair, and any "
                                     "negatives in data.negatives or scores in data.label"});
    }

    std::optional<Column> claimNamed(std::initializer_list<NamedPart> parts, const std::string& key, const char* what) {
        ColumnPlaces places;
        for (const auto part : parts)
            std::ranges::copy(untaken(columnsNamedAs(m_table, part)), std::back_inserter(places));
        std::erase_if(places, [&](std::size_t place) { return isSourceOfOtherTexts(m_table, m_table.columns[place]); });
        if (places.size() > 1) throw unclear(key, places, what);
        return places.empty() ? std::nullopt : std::optional(claim(places.front()));
    }

    void findTextsByNames() {
        using enum NamedPart;
        const auto findAnchor = [&](NamedPart part) {
            if (!m_data.text.empty()) return;
            if (const auto column = claimNamed({part}, "data.text", "anchors")) m_data.text = {*column};
        };
        const auto findPositive = [&](std::initializer_list<NamedPart> parts) {
            if (!m_data.textPair) m_data.textPair = claimNamed(parts, "data.text_pair", "positives");
        };
        findAnchor(Anchor);
        findPositive({Positive});
        findPositive({Document, Answer});
        if (const auto pair = findPairNames(columnNamesOf(m_table));
            pair && m_data.text.empty() && !m_data.textPair && untaken({pair->first, pair->second}).size() == 2) {
            m_data.text = {claim(pair->first)};
            m_data.textPair = claim(pair->second);
        }
        findAnchor(Title);
        if (!m_data.text.empty()) findPositive({Text});
    }

    void findTextsByOrder() {
        const std::size_t wanted = (m_data.text.empty() ? 1 : 0) + (m_data.textPair ? 0 : 1);
        if (wanted == 0) return;
        if (m_data.text.empty()) checkNoColumnIsCalled(NamedPart::Anchor, "data.text");
        if (!m_data.textPair) checkNoColumnIsCalled(NamedPart::Positive, "data.text_pair");
        auto places = untaken(columnsOfWording(m_table));
        auto varied = places;
        std::erase_if(varied, [&](std::size_t place) { return holdsCategories(m_table.columns[place]); });
        if (varied.size() >= wanted) places = varied;
        const std::string key = m_data.text.empty() ? "data.text" : "data.text_pair";
        if (places.size() < wanted) throw tooFewTexts(key);
        // With no names, the order is that of sentence-transformers: the anchor, the positive, and negatives.
        const bool takesTheRest = !m_table.hasHeader && m_taken.empty();
        if (places.size() > wanted && !takesTheRest)
            throw unclear(key, places, m_data.text.empty() ? "anchors" : "positives");
        for (const auto place : places) {
            if (m_data.text.empty())
                m_data.text = {claim(place)};
            else if (!m_data.textPair)
                m_data.textPair = claim(place);
            else
                m_data.negatives.push_back(claim(place));
        }
    }

    // Such a column would have been taken if it held texts, and no other should stand in for it unasked.
    void checkNoColumnIsCalled(NamedPart part, const std::string& key) const {
        for (std::size_t place = 0; place < m_table.columns.size(); ++place)
            if (!m_taken.contains(place) && partNamedBy(m_table.columns[place].name) == part)
                throw InputError(
                    {.file = m_table.file,
                     .key = key,
                     .cause = std::format("The column {} is empty or holds numbers, and embedding needs texts",
                                          columnInWords(m_table, place)),
                     .remedy = std::format("{}, or name another column in {}", howToReplaceIds, key)});
    }

    InputError tooFewTexts(const std::string& key) const {
        const bool isUndivided = m_table.delimited && m_table.columns.size() == 1;
        const auto names = m_table.hasHeader ? "Its columns are " + listOf(columnNamesOf(m_table), 20) + ". " : "";
        return InputError(
            {.file = m_table.file,
             .key = isUndivided ? "data.delimiter" : key,
             .cause = "Embedding needs two columns of text, such as anchor and positive",
             .remedy = names + (isUndivided ? "If it has both, set data.delimiter"
                                            : std::format("{}, and name the two in data.text and data.text_pair",
                                                          howToReplaceIds))});
    }

    void checkNoColumnHoldsClasses() const {
        for (const auto place : untaken(columnsOfWording(m_table)))
            if (const auto& column = m_table.columns[place]; bareColumnName(column.name).ends_with("label") ||
                                                             partNamedBy(column.name) == NamedPart::Score ||
                                                             (!m_table.hasHeader && holdsClasses(column)))
                throw InputError(
                    {.file = m_table.file,
                     .key = "data.label",
                     .cause = std::format("The column {} holds classes, such as {}, and embedding needs scores",
                                          columnInWords(m_table, place),
                                          inQuotes(ListedCells(column).firstItems().cells.front())),
                     .remedy = std::format("Write 1 for texts that belong together and 0 for others. {}",
                                           howToReadPlainPairs)});
    }

    // Pairs that are unlike must never pass for positives, so whatever may be their scores has to be settled.
    void findScores() {
        const auto places = untaken(columnsOfScores(m_table));
        const bool arePositives =
            partNamedBy(m_table.columns[findColumn(m_table, *m_data.textPair, "data.text_pair")].name) ==
            NamedPart::Positive;
        if (places.empty()) {
            checkNoColumnHoldsClasses();
            return;
        }
        const auto& name = m_table.columns[places.front()].name;
        const bool isNamed = partNamedBy(name) == NamedPart::Score;
        if (!isNamed && arePositives) return;
        if (places.size() > 1 || (!isNamed && m_table.hasHeader))
            throw InputError(
                {.file = m_table.file,
                 .key = "data.label",
                 .cause = std::format("The numbers in the column {} may say how alike each pair is",
                                      columnsInWords(m_table, places)),
                 .remedy = std::format("Name the column of scores in data.label. {}", howToReadPlainPairs)});
        m_data.label = {claim(places.front())};
    }

    const Table& m_table;
    DataConfig m_data;
    std::set<std::size_t> m_taken;
};

}

DataConfig withEmbeddingColumns(const Table& table, DataConfig data) {
    return EmbeddingColumnFinder(table, std::move(data)).find();
}

}
