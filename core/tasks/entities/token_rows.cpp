#include "core/tasks/entities/token_rows.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/tasks/entities/tags.h"
#include "core/tasks/entities/words.h"

#include <algorithm>
#include <array>
#include <format>
#include <set>

namespace trainyard {
namespace {

std::string plainColumnName(std::string_view name) {
    return replaced(replaced(lowerAscii(trimmed(name)), " ", "_"), "-", "_");
}

struct JoinedTokens {
    std::string text;
    std::vector<TextRange> ranges;
    std::vector<std::size_t> keptBefore{0};  // for each token and for the end, how many before it are not blank
};

JoinedTokens joinTokens(const Strings& tokens) {
    JoinedTokens joined;
    for (const auto& token : tokens) {
        if (const auto kept = withoutBlankEdges(token, {0, token.size()}).of(token); !kept.empty()) {
            if (!joined.text.empty()) joined.text += ' ';
            joined.ranges.push_back({joined.text.size(), joined.text.size() + kept.size()});
            joined.text += kept;
        }
        joined.keptBefore.push_back(joined.ranges.size());
    }
    return joined;
}

Example exampleOfChunks(const TokenRow& row, const std::vector<Chunk>& chunks) {
    auto [text, ranges, keptBefore] = joinTokens(row.tokens);
    EntityAnnotation annotation;
    for (const auto& chunk : chunks)
        if (const auto first = keptBefore[chunk.first], end = keptBefore[chunk.end]; first < end)
            annotation.entities.push_back({.range = {ranges[first].begin, ranges[end - 1].end}, .type = chunk.type});
    annotation.tokens = std::move(ranges);
    return {.text = std::move(text), .line = row.line, .annotation = Annotation::of(std::move(annotation))};
}

// Reads each tag in the light of the file's others, since a slip can only be told from a bare type that way.
class TagReader {
public:
    TagReader(const std::vector<TokenRow>& rows, const Strings& numberedTags, const std::filesystem::path& file)
        : m_numberedTags(numberedTags), m_file(file) {
        std::set<std::string_view> distinct;
        for (const auto& row : rows)
            for (const auto& tag : row.tags) distinct.insert(trimmed(tag));
        for (const auto text : distinct) {
            const auto tag = parseTag(text);
            m_hasOutside = m_hasOutside || tag.place == Tag::Place::Outside;
            m_hasPrefixes = m_hasPrefixes || (tag.place != Tag::Place::Outside && !tag.bare);
        }
    }

    Tag read(std::string_view text, std::int64_t line) const {
        auto tag = parseTag(text);
        if (!tag.bare) return tag;
        const auto number = parseInteger(text);
        if (number && !m_hasOutside && !m_hasPrefixes) return numbered(*number, line);
        if (number || m_hasPrefixes || text.empty() || text.ends_with('-'))
            throw InputError({.file = m_file,
                              .line = line,
                              .cause = std::format("{} is not an entity tag", inQuotes(text)),
                              .remedy = "Use the letter O, or a prefix and a type as in B-PER and I-PER"});
        if (!m_hasOutside)
            throw InputError(
                {.file = m_file,
                 .line = line,
                 .key = "data.label",
                 .cause = std::format("The tags, such as {}, have neither an O nor a prefix like B-", inQuotes(text)),
                 .remedy = "Set data.label to the column of entity tags"});
        return tag;
    }

private:
    Tag numbered(std::int64_t number, std::int64_t line) const {
        if (number >= 0 && number < std::ssize(m_numberedTags)) return parseTag(m_numberedTags[number]);
        throw InputError(
            {.file = m_file,
             .line = line,
             .key = "data.label_names",
             .cause = m_numberedTags.empty() ? "The tags are numbers, and nothing says what they stand for"
                                             : std::format("The tag {} has no name: those go from 0 to {}", number,
                                                           m_numberedTags.size() - 1),
             .remedy = "List all the tags in data.label_names, in the order of their numbers: [O, B-PER, I-PER, ...]"});
    }

    const Strings& m_numberedTags;
    const std::filesystem::path& m_file;
    bool m_hasOutside = false;
    bool m_hasPrefixes = false;
};

}

bool isTokensName(std::string_view name) {
    static const std::set<std::string> names{"tokens", "token", "words", "word", "form"};
    return names.contains(plainColumnName(name));
}

int entityColumnRank(std::string_view name) {
    constexpr std::array names{"label",  "labels",   "tag", "tags",    "annotations", "spans",
                               "entity", "entities", "ner", "ner_tag", "ner_tags"};
    const auto place = std::ranges::find(names, plainColumnName(name)) - names.begin();
    return place == std::ssize(names) ? 0 : static_cast<int>(place) + 1;
}

Example exampleOfTokens(const TokenRow& row) { return exampleOfChunks(row, {}); }

Examples examplesOfTags(const std::vector<TokenRow>& rows, const Strings& numberedTags,
                        const std::filesystem::path& file) {
    const TagReader reader(rows, numberedTags, file);
    Examples examples;
    for (const auto& row : rows) {
        if (row.tags.size() != row.tokens.size())
            throw InputError({.file = file,
                              .line = row.line,
                              .cause = std::format("This row has {} but {}", countOf(row.tokens.size(), "token"),
                                                   countOf(row.tags.size(), "tag")),
                              .remedy = "Give each token one tag"});
        std::vector<Tag> tags;
        tags.reserve(row.tags.size());
        for (std::size_t i = 0; i < row.tags.size(); ++i)
            tags.push_back(reader.read(trimmed(row.tags[i]), row.tokenLines.empty() ? row.line : row.tokenLines[i]));
        examples.push_back(exampleOfChunks(row, chunksOf(tags)));
    }
    return examples;
}

const EntityAnnotation& entityAnnotationOf(const Example& row) {
    static const EntityAnnotation none;
    const auto* annotation = row.annotation.as<EntityAnnotation>();
    return annotation ? *annotation : none;
}

}
