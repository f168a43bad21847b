#include "core/data/readers/spacy_strings.h"

#include "core/base/strings.h"

#include <cstring>
#include <format>
#include <map>

namespace trainyard {
namespace {

// spaCy 3 numbers its own symbols instead of hashing them, even where one is an ordinary word, as "number" is.
std::map<std::string, std::uint64_t, std::less<>> numberSpacySymbols() {
    std::map<std::string, std::uint64_t, std::less<>> ids{{"", 0}};
    const auto add = [&](std::string_view names) {
        for (auto& name : split(names, " ")) ids.emplace(std::move(name), ids.size());
    };
    add("IS_ALPHA IS_ASCII IS_DIGIT IS_LOWER IS_PUNCT IS_SPACE IS_TITLE IS_UPPER LIKE_URL LIKE_NUM LIKE_EMAIL"
        " IS_STOP IS_OOV_DEPRECATED IS_BRACKET IS_QUOTE IS_LEFT_PUNCT IS_RIGHT_PUNCT IS_CURRENCY");
    for (int flag = 19; flag <= 63; ++flag) add(std::format("FLAG{}", flag));
    add("ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE HEAD "
        "SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ "
        "SYM VERB X EOL SPACE");
    for (int unused = 1; unused <= 276; ++unused) add(std::format("DEPRECATED{:03}", unused));
    add("PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME PERCENT MONEY "
        "QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux auxpass cc ccomp complm conj "
        "cop csubj csubjpass dep det dobj expl hmod hyph infmod intj iobj mark meta neg nmod nn npadvmod "
        "nsubj nsubjpass num number oprd obj obl parataxis partmod pcomp pobj poss possessive preconj prep "
        "prt punct quantmod relcl rcmod root xcomp acl ENT_KB_ID MORPH ENT_ID IDX _");
    return ids;
}

// MurmurHash64A, on a little-endian processor.
std::uint64_t murmurHash(std::string_view bytes, std::uint64_t seed) {
    constexpr std::uint64_t multiplier = 0xc6a4a7935bd1e995;
    const auto folded = [](std::uint64_t value) { return value ^ (value >> 47U); };
    auto hash = seed ^ (bytes.size() * multiplier);
    for (std::size_t start = 0; start < bytes.size(); start += 8) {
        const auto piece = bytes.substr(start, 8);
        std::uint64_t block = 0;
        std::memcpy(&block, piece.data(), piece.size());
        hash = (hash ^ (piece.size() == 8 ? folded(block * multiplier) * multiplier : block)) * multiplier;
    }
    return folded(folded(hash) * multiplier);
}

}

std::uint64_t spacyIdOf(std::string_view text) {
    static const auto symbols = numberSpacySymbols();
    const auto symbol = symbols.find(text);
    return symbol == symbols.end() ? murmurHash(text, 1) : symbol->second;
}

}
