#include "core/data/limits.h"
#include "core/data/readers/annotation_exports.h"
#include "core/data/readers/doc_bin.h"
#include "core/data/readers/json_rows.h"
#include "core/data/readers/spacy_strings.h"
#include "core/data/readers/table_reader.h"

#include <cstring>
#include <format>
#include <unordered_map>

namespace trainyard {
namespace {

// The values of spaCy's ENT_IOB.
enum class EntityMark : std::uint64_t { Missing, Inside, Outside, Begins };

// Turns a DocBin's documents into the rows that Doc.to_json() would give, one after another.
class SpacyDocuments {
public:
    explicit SpacyDocuments(const std::filesystem::path& file) : m_file(file), m_bin(readDocBin(file)) {
        require(m_bin.lengths.size() % sizeof(std::uint32_t) == 0 && m_bin.attributes.front() == spacyIdOf("ORTH") &&
                m_bin.tokens.size() == m_bin.spaces.size() * m_bin.attributes.size() * sizeof(std::uint64_t) &&
                (m_bin.categories.empty() || m_bin.categories.size() == count()));
        for (const auto& text : m_bin.strings) m_strings.emplace(spacyIdOf(text), text);
    }

    Table table() {
        checkTableSize(m_file, count(), 3);
        JsonRows rows(m_file);
        for (std::size_t document = 0; document < count(); ++document)
            rows.add(nextRow(document), static_cast<std::int64_t>(document) + 1);
        require(m_nextToken == m_bin.spaces.size());
        auto table = rows.finish();
        const auto warn = [&](const std::string& text) {
            table.warnings.push_back(std::format("{}: {}", m_file.filename().string(), text));
        };
        if (m_bin.hasSpanGroups) warn("the spans in doc.spans are not read. Put them in doc.ents to train on them");
        if (m_hasEntities && !m_unmarked.empty())
            warn(std::format(
                "tokens with no entity annotation count as outside any entity, in {}; the first is number {}",
                countOf(m_unmarked.size(), "document"), m_unmarked.front()));
        return table;
    }

    // Call it after `table`.
    bool hasOnlySpanGroups() const {
        return m_bin.hasSpanGroups && !m_hasEntities &&
               std::ranges::all_of(m_bin.categories, [](const auto& scores) { return scores.empty(); });
    }

private:
    std::size_t count() const { return m_bin.lengths.size() / sizeof(std::uint32_t); }

    void require(bool holds) const {
        if (!holds)
            throw InputError({.file = m_file,
                              .cause = "The parts of this DocBin do not fit together",
                              .remedy = "Write it again with DocBin.to_disk of spaCy 3"});
    }

    template <typename Number>
    static Number numberAt(const std::vector<std::uint8_t>& bytes, std::size_t place) {
        Number number = 0;
        std::memcpy(&number, &bytes[place * sizeof number], sizeof number);
        return number;
    }

    // 0 if the file does not have the attribute.
    std::uint64_t valueOf(std::size_t token, std::uint64_t attribute) const {
        const auto& attributes = m_bin.attributes;
        const auto column = static_cast<std::size_t>(std::ranges::find(attributes, attribute) - attributes.begin());
        return column < attributes.size() ? numberAt<std::uint64_t>(m_bin.tokens, (token * attributes.size()) + column)
                                          : 0;
    }

    std::string_view stringOf(std::uint64_t id) const {
        const auto found = m_strings.find(id);
        require(found != m_strings.end());
        return found->second;
    }

    Json nextRow(std::size_t document) {
        static const auto wordAttribute = spacyIdOf("ORTH");
        static const auto markAttribute = spacyIdOf("ENT_IOB");
        static const auto typeAttribute = spacyIdOf("ENT_TYPE");
        const auto end = m_nextToken + numberAt<std::uint32_t>(m_bin.lengths, document);
        require(end <= m_bin.spaces.size());
        std::string text;
        std::int64_t characters = 0;
        auto entities = Json::array();
        bool inEntity = false;
        bool hasUnmarked = false;
        for (; m_nextToken < end; ++m_nextToken) {
            const auto word = stringOf(valueOf(m_nextToken, wordAttribute));
            const auto mark = static_cast<EntityMark>(valueOf(m_nextToken, markAttribute));
            const auto type = valueOf(m_nextToken, typeAttribute);
            const auto start = characters;
            text += word;
            characters += std::ranges::count_if(word, std::not_fn(continuesCharacter));
            // A token that begins an entity with no type is one that spaCy calls blocked.
            const bool continues = inEntity && mark == EntityMark::Inside;
            inEntity = continues || (type != 0 && (mark == EntityMark::Begins || mark == EntityMark::Inside));
            if (inEntity && !continues) entities.push_back({{"start", start}, {"label", counted(stringOf(type))}});
            if (inEntity) entities.back()["end"] = characters;
            hasUnmarked = hasUnmarked || mark == EntityMark::Missing;
            counted(word);
            if (m_bin.spaces[m_nextToken] == 0) continue;
            text += ' ';
            ++characters;
        }
        if (hasUnmarked) m_unmarked.push_back(document + 1);
        Json row{{"text", std::move(text)}};
        m_hasEntities = m_hasEntities || !entities.empty();
        if (!entities.empty()) row["ents"] = std::move(entities);
        if (!m_bin.categories.empty()) row["cats"] = categoriesOf(document);
        return row;
    }

    Json categoriesOf(std::size_t document) const {
        const auto& scores = m_bin.categories[document];
        checkTableSize(m_file, 0, scores.size());
        return Json::object_t(scores.begin(), scores.end());
    }

    // One long string may stand for any number of tokens, so the file's size does not bound the table's.
    std::string_view counted(std::string_view text) {
        checkDocumentSize(m_file, m_textBytes += text.size());
        return text;
    }

    const std::filesystem::path& m_file;
    DocBin m_bin;
    std::unordered_map<std::uint64_t, std::string_view> m_strings;
    std::size_t m_nextToken = 0;
    std::size_t m_textBytes = 0;
    std::vector<std::size_t> m_unmarked;
    bool m_hasEntities = false;
};

}

Table readSpacyDocuments(const std::filesystem::path& file, const DataConfig& format, const ReadOptions& options) {
    SpacyDocuments documents(file);
    auto table = documents.table();
    if (documents.hasOnlySpanGroups() && !options.keepsEveryRow)
        throw InputError({.file = file,
                          .cause = "The answers in this are in doc.spans, which may overlap and are not read",
                          .remedy = "Put them in doc.ents, with spacy.util.filter_spans if they overlap"});
    settleExportedAnswers(table, format);
    return table;
}

}
