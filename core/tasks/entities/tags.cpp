#include "core/tasks/entities/tags.h"

#include <set>

namespace trainyard {
namespace {

std::optional<Tag::Place> placeOfLetter(char letter) {
    const auto isOneOf = [letter](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
    if (isOneOf("Bb")) return Tag::Place::Begin;
    if (isOneOf("IiMm")) return Tag::Place::Inside;
    if (isOneOf("EeLl")) return Tag::Place::End;
    if (isOneOf("SsUu")) return Tag::Place::Single;
    return std::nullopt;
}

bool continuesEntity(const Tag& previous, const Tag& tag) {
    using enum Tag::Place;
    return (previous.place == Begin || previous.place == Inside) && (tag.place == Inside || tag.place == End) &&
           previous.type == tag.type;
}

}

Tag parseTag(std::string_view text) {
    if (text == "O" || text == "o") return {};
    if (text == "B" || text == "I" || text == "E" || text == "S") return {*placeOfLetter(text[0]), "entity"};
    if (text.size() > 2) {
        if (const auto place = placeOfLetter(text.front()); place && (text[1] == '-' || text[1] == '_'))
            return {*place, std::string(text.substr(2))};
        if (text.ends_with("-B") || text.ends_with("-I") || text.ends_with("-E") || text.ends_with("-S"))
            return {*placeOfLetter(text.back()), std::string(text.substr(0, text.size() - 2))};
    }
    return {.place = Tag::Place::Inside, .type = std::string(text), .bare = true};
}

bool isEvidentTag(std::string_view text) { return !parseTag(text).bare; }

std::vector<Chunk> chunksOf(std::span<const Tag> tags) {
    std::vector<Chunk> chunks;
    for (std::size_t i = 0; i < tags.size(); ++i) {
        if (i > 0 && continuesEntity(tags[i - 1], tags[i]))
            chunks.back().end = i + 1;
        else if (tags[i].place != Tag::Place::Outside)
            chunks.push_back({.first = i, .end = i + 1, .type = tags[i].type});
    }
    return chunks;
}

Strings tagsOfTypes(const Strings& types) {
    Strings tags{"O"};
    for (const auto& type : types) tags.insert(tags.end(), {"B-" + type, "I-" + type});
    return tags;
}

Strings typesOfTags(const Strings& tags) {
    Strings types;
    std::set<std::string> seen;
    for (const auto& name : tags)
        if (const auto tag = parseTag(name); tag.place != Tag::Place::Outside && seen.insert(tag.type).second)
            types.push_back(tag.type);
    return types;
}

TagSet::TagSet(const Strings& names) {
    for (const auto& name : names) {
        const auto& tag = m_tags.emplace_back(parseTag(name));
        m_outputs.emplace(std::pair(tag.place, tag.type), static_cast<int>(m_tags.size()) - 1);
    }
}

int TagSet::outputFor(Tag::Place place, const std::string& type) const {
    using enum Tag::Place;
    if (const auto found = m_outputs.find({place, type}); found != m_outputs.end()) return found->second;
    if (place == Outside || place == Inside) return none;
    return outputFor(place == Single ? Begin : Inside, type);
}

}
