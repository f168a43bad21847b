#include "core/text/scripts.h"

#include "core/text/unicode.h"

#include <unicode/uscript.h>

#include <algorithm>
#include <set>

namespace trainyard {
namespace {

// English BERT has 244 Chinese characters and fewer of any other script. A multilingual one has thousands.
constexpr std::size_t fewestPieces = 300;
constexpr double leastShareOfLetters = 0.3;

UScriptCode scriptOf(char32_t character) {
    UErrorCode status = U_ZERO_ERROR;
    return uscript_getScript(static_cast<UChar32>(character), &status);
}

bool hasPiecesFor(const Tokenizer& tokenizer, UScriptCode script) {
    std::set<std::u32string> pieces;  // by their letters, so that a word's start and its continuation count once
    for (std::int32_t id = 0; id < tokenizer.idLimit && pieces.size() < fewestPieces; ++id) {
        std::u32string letters;
        forEachCodePoint(tokenizer.decode({id}), [&](char32_t character, ByteRange /*bytes*/) {
            if (scriptOf(character) == script) letters += character;
        });
        if (!letters.empty()) pieces.insert(letters);
    }
    return pieces.size() == fewestPieces;
}

}

std::optional<std::string> scriptUnknownTo(const Tokenizer& tokenizer, const std::vector<std::string_view>& texts) {
    std::map<UScriptCode, double> counts;
    double letters = 0;
    for (const auto text : texts)
        forEachCodePoint(text, [&](char32_t character, ByteRange /*bytes*/) {
            if (!isLetter(character)) return;
            ++letters;
            ++counts[scriptOf(character)];
        });
    for (const auto inEveryModel : {USCRIPT_LATIN, USCRIPT_COMMON, USCRIPT_INHERITED}) counts.erase(inEveryModel);
    double others = 0;
    for (const auto& [script, count] : counts) others += count;
    if (counts.empty() || others < leastShareOfLetters * letters) return std::nullopt;
    const auto script = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    if (hasPiecesFor(tokenizer, script)) return std::nullopt;
    return uscript_getName(script);
}

}
