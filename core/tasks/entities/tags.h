#pragma once

#include "core/base/strings.h"

#include <map>
#include <span>

// The tags that mark entities word by word, in any of the usual schemes.
namespace trainyard {

struct Tag {
    enum class Place { Outside, Begin, Inside, End, Single };

    Place place = Place::Outside;
    std::string type;
    bool bare = false;  // a type with no prefix, which counts as Inside

    bool operator==(const Tag&) const = default;
};

// Reads O, B-PER, I-PER, E-PER and S-PER; L-, U- and M- as E-, S- and I-; b-PER, B_PER and PER-B as B-PER; and a lone
// B or I as of the type "entity". Any other text is a bare type.
Tag parseTag(std::string_view text);

// Whether it is O or has a prefix, so that it can hardly be anything but a tag.
bool isEvidentTag(std::string_view text);

// The words from `first` up to `end`.
struct Chunk {
    std::size_t first = 0;
    std::size_t end = 0;
    std::string type;

    bool operator==(const Chunk&) const = default;
};

// The entities that seqeval's default mode finds. An Inside or End tag that continues nothing starts an entity.
std::vector<Chunk> chunksOf(std::span<const Tag> tags);

// A new head's tags: O, then B- and I- of each type.
Strings tagsOfTypes(const Strings& types);
// In the order in which they first appear.
Strings typesOfTags(const Strings& tags);

// The tags of a head's outputs, in whichever scheme it was trained.
class TagSet {
public:
    static constexpr int none = -1;

    explicit TagSet(const Strings& names);

    std::size_t size() const { return m_tags.size(); }
    const Tag& at(std::size_t output) const { return m_tags[output]; }
    // The output for a word at this place in an entity, or the nearest that the scheme has: B- for S-, and I- for
    // either B- or E-. `none` if the head does not know the type.
    int outputFor(Tag::Place place, const std::string& type) const;

private:
    std::vector<Tag> m_tags;
    std::map<std::pair<Tag::Place, std::string>, int> m_outputs;
};

}
