#include "core/text/pre_tokenizers.h"

#include "core/text/byte_level.h"
#include "core/text/pattern.h"

#include <map>

namespace trainyard {
namespace {

// What becomes of the delimiters.
enum class SplitBehavior { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

SplitBehavior splitBehaviorOf(const DeclaredStep& step) {
    static const std::map<std::string, SplitBehavior> behaviors{
        {"Removed", SplitBehavior::Removed},
        {"Isolated", SplitBehavior::Isolated},
        {"MergedWithPrevious", SplitBehavior::MergedWithPrevious},
        {"MergedWithNext", SplitBehavior::MergedWithNext},
        {"Contiguous", SplitBehavior::Contiguous}};
    const auto found = behaviors.find(step.get<std::string>("behavior", "Isolated"));
    if (found == behaviors.end()) throw step.unsupported("behavior");
    return found->second;
}

bool joinsPrevious(SplitBehavior behavior, bool previousIsDelimiter, bool isDelimiter) {
    switch (behavior) {
    case SplitBehavior::MergedWithPrevious: return isDelimiter && !previousIsDelimiter;
    case SplitBehavior::MergedWithNext: return previousIsDelimiter && !isDelimiter;
    case SplitBehavior::Contiguous: return previousIsDelimiter == isDelimiter;
    default: return false;
    }
}

// `find` appends the matches in one word. They are the delimiters; with `invert`, what lies between them is.
template <typename Find>
void splitWords(Words& words, const Find& find, SplitBehavior behavior, bool invert = false) {
    std::vector<ByteRange> result;
    std::vector<ByteRange> matches;
    result.reserve(words.text.size() / 4 + 1);
    for (const auto word : words.ranges) {
        matches.clear();
        find(words.text.view(word), matches);
        const auto first = result.size();
        bool previousIsDelimiter = false;
        auto done = word.begin;
        const auto takeUpTo = [&](std::size_t end, bool isDelimiter) {
            if (result.size() > first && joinsPrevious(behavior, previousIsDelimiter, isDelimiter))
                result.back().end = end;
            else if (!isDelimiter || behavior != SplitBehavior::Removed)
                result.push_back({done, end});
            previousIsDelimiter = isDelimiter;
            done = end;
        };
        for (const auto match : matches) {
            if (done < word.begin + match.begin) takeUpTo(word.begin + match.begin, invert);
            takeUpTo(word.begin + match.end, !invert);
        }
        if (done < word.end) takeUpTo(word.end, invert);
    }
    std::erase_if(result, [](ByteRange range) { return range.empty(); });
    words.ranges = std::move(result);
}

template <typename Predicate>
void splitAtCharacters(Words& words, const Predicate& isDelimiter, SplitBehavior behavior) {
    const auto find = [&](std::string_view word, std::vector<ByteRange>& matches) {
        forEachCodePoint(word, [&](char32_t character, ByteRange range) {
            if (isDelimiter(character)) matches.push_back(range);
        });
    };
    splitWords(words, find, behavior);
}

enum class CharacterRole { Dropped, Alone, InWord, InSymbols };

// Makes a word of each run of characters with the same role, in one pass.
template <typename RoleOf>
void splitIntoRuns(Words& words, const RoleOf& roleOf) {
    std::vector<ByteRange> result;
    result.reserve(words.text.size() / 4 + 1);
    for (const auto word : words.ranges) {
        auto previous = CharacterRole::Dropped;
        forEachCodePoint(words.text.view(word), [&](char32_t character, ByteRange range) {
            const CharacterRole role = roleOf(character);
            if (role != CharacterRole::Dropped) {
                if (role != previous || role == CharacterRole::Alone) result.push_back({word.begin + range.begin, 0});
                result.back().end = word.begin + range.end;
            }
            previous = role;
        });
    }
    words.ranges = std::move(result);
}

// `write` adds one word's new text to the result.
template <typename Write>
void rewriteWords(Words& words, const Write& write) {
    auto result = words.text.blank();
    for (auto& word : words.ranges) {
        const auto begin = result.size();
        write(words.text, word, result);
        word = {begin, result.size()};
    }
    words.text = std::move(result);
}

PreTokenizer bertPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({});
    return {.split = splitAsBert};
}

PreTokenizer whitespacePreTokenizer(const DeclaredStep& step) {
    step.allowOnly({});
    return {.split = [](Words& words) {
        splitIntoRuns(words, [](char32_t character) {
            if (isWhiteSpace(character)) return CharacterRole::Dropped;
            return isWordCharacter(character) ? CharacterRole::InWord : CharacterRole::InSymbols;
        });
    }};
}

PreTokenizer whitespaceSplitPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({});
    return {.split = [](Words& words) {
        splitIntoRuns(words, [](char32_t character) {
            return isWhiteSpace(character) ? CharacterRole::Dropped : CharacterRole::InWord;
        });
    }};
}

PreTokenizer punctuationPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({"behavior"});
    return {.split = [behavior = splitBehaviorOf(step)](Words& words) {
        splitAtCharacters(words, isPunctuation, behavior);
    }};
}

PreTokenizer digitsPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({"individual_digits"});
    const auto behavior = step.get("individual_digits", false) ? SplitBehavior::Isolated : SplitBehavior::Contiguous;
    return {.split = [behavior](Words& words) { splitAtCharacters(words, isNumeral, behavior); }};
}

PreTokenizer splitPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({"pattern", "behavior", "invert"});
    return {.split = [pattern = TextPattern(step), behavior = splitBehaviorOf(step),
                      invert = step.get("invert", false)](Words& words) {
        splitWords(words, std::bind_front(&TextPattern::findIn, &pattern), behavior, invert);
    }};
}

PreTokenizer byteLevelPreTokenizer(const DeclaredStep& step) {
    step.allowOnly({"add_prefix_space", "trim_offsets", "use_regex"});  // only the post-processor trims offsets
    const auto addSpace = [](const AlignedText& text, ByteRange word, AlignedText& result) {
        if (!text.view(word).starts_with(' ')) result.write(" ", text, word.begin);
        result.copy(text, word);
    };
    const auto spellBytes = [](const AlignedText& text, ByteRange word, AlignedText& result) {
        auto done = word.begin;
        for (auto at = word.begin; at < word.end; ++at) {
            const auto byte = static_cast<unsigned char>(text.view()[at]);
            if (byte > ' ' && byte <= '~') continue;
            if (done < at) result.copy(text, {done, at});
            result.write(spellingOfByte(byte), text, at);
            done = at + 1;
        }
        result.copy(text, {done, word.end});
    };
    const bool prefixSpace = step.get("add_prefix_space", true);
    const bool useRegex = step.get("use_regex", true);
    return {.split =
                [=](Words& words) {
                    if (prefixSpace) rewriteWords(words, addSpace);
                    if (useRegex) splitWords(words, findGpt2Words, SplitBehavior::Isolated);
                    rewriteWords(words, spellBytes);
                },
            .spaceStartsWord = true};
}

PreTokenizer metaspacePreTokenizer(const DeclaredStep& step) {
    step.allowOnly({"replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"});
    const auto mark = step.text("replacement");
    std::size_t end = 0;
    const auto markCode = mark.empty() ? U'\0' : nextCodePoint(mark, end);
    if (mark.empty() || end != mark.size()) throw step.unsupported("replacement");
    const auto scheme =
        step.get("add_prefix_space", true) ? step.get<std::string>("prepend_scheme", "always") : "never";
    if (scheme != "always" && scheme != "first" && scheme != "never") throw step.unsupported("prepend_scheme");
    const bool always = scheme == "always";
    const bool first = scheme == "first";

    const auto markSpaces = [=](const AlignedText& text, ByteRange word, AlignedText& result) {
        const auto view = text.view(word);
        if (!view.starts_with(' ') && !view.starts_with(mark) && (always || (first && text.originOf(word).begin == 0)))
            result.write(mark, text, word.begin);
        std::size_t done = 0;
        for (auto at = view.find(' '); at != std::string_view::npos; at = view.find(' ', done)) {
            result.copy(text, {word.begin + done, word.begin + at});
            result.write(mark, text, word.begin + at);
            done = at + 1;
        }
        result.copy(text, {word.begin + done, word.end});
    };
    const auto isMark = [markCode](char32_t character) { return character == markCode; };
    return {.split =
                [=, splits = step.get("split", true)](Words& words) {
                    rewriteWords(words, markSpaces);
                    if (splits) splitAtCharacters(words, isMark, SplitBehavior::MergedWithNext);
                },
            .needsOffsets = first};
}

}

void splitAsBert(Words& words) {
    splitIntoRuns(words, [](char32_t character) {
        if (isWhiteSpace(character)) return CharacterRole::Dropped;
        return isPunctuation(character) ? CharacterRole::Alone : CharacterRole::InWord;
    });
}

PreTokenizer makePreTokenizer(const DeclaredStep& step) {
    static const std::map<std::string, PreTokenizer (*)(const DeclaredStep&)> makers{
        {"BertPreTokenizer", bertPreTokenizer},   {"ByteLevel", byteLevelPreTokenizer},
        {"Digits", digitsPreTokenizer},           {"Metaspace", metaspacePreTokenizer},
        {"Punctuation", punctuationPreTokenizer}, {"Split", splitPreTokenizer},
        {"Whitespace", whitespacePreTokenizer},   {"WhitespaceSplit", whitespaceSplitPreTokenizer}};
    if (!makers.contains(step.type())) throw step.unsupported();
    return makers.at(step.type())(step);
}

}
