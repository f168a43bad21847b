#include "core/text/normalizers.h"

#include "core/text/character_map.h"
#include "core/text/pattern.h"
#include "core/text/unicode_forms.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace trainyard {
namespace {

// `change` gives what a character becomes, or nothing if it stays.
template <typename Change>
void changeCharacters(AlignedText& text, const Change& change) {
    std::optional<AlignedText> result;
    std::size_t done = 0;
    forEachCodePoint(text.view(), [&](char32_t character, ByteRange range) {
        const std::optional<std::string> changed = change(character);
        if (!changed) return;
        if (!result) result = text.blank();
        result->copy(text, {done, range.begin});
        result->write(*changed, text, range.begin);
        done = range.end;
    });
    if (!result) return;
    result->copy(text, {done, text.size()});
    text = std::move(*result);
}

bool isInCategories(char32_t character, std::uint32_t categories) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & categories) != 0;
}

void removeCategories(AlignedText& text, std::uint32_t categories) {
    changeCharacters(text, [&](char32_t character) {
        return isInCategories(character, categories) ? std::optional<std::string>("") : std::nullopt;
    });
}

// One character at a time, as transformers does it: a final sigma gets no form of its own.
void lowerCharacters(AlignedText& text) {
    text.lowerAsciiLetters();
    changeCharacters(text, [](char32_t character) -> std::optional<std::string> {
        if (character < 0x80) return std::nullopt;
        if (character == 0x130) return "i\u0307";  // İ keeps its dot
        const auto lower = static_cast<char32_t>(u_tolower(static_cast<UChar32>(character)));
        return lower == character ? std::nullopt : std::optional(utf8Of(lower));
    });
}

bool isChinese(char32_t character) {
    // The ranges of the tokenizers library, which starts the sixth at 2B920 where Unicode has 2B820.
    constexpr std::array<std::pair<char32_t, char32_t>, 8> ranges{{{0x4e00, 0x9fff},
                                                                   {0x3400, 0x4dbf},
                                                                   {0x20000, 0x2a6df},
                                                                   {0x2a700, 0x2b73f},
                                                                   {0x2b740, 0x2b81f},
                                                                   {0x2b920, 0x2ceaf},
                                                                   {0xf900, 0xfaff},
                                                                   {0x2f800, 0x2fa1f}}};
    return std::ranges::any_of(ranges,
                               [&](auto range) { return character >= range.first && character <= range.second; });
}

bool isDroppedByBert(char32_t character) {
    if (character == '\t' || character == '\n' || character == '\r') return false;
    return character == replacementCharacter || isInCategories(character, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK);
}

Normalizer bertNormalizer(const DeclaredStep& step) {
    step.allowOnly({"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
    const bool lowerCase = step.get("lowercase", true);
    const WordPieceOptions options{.lowerCase = lowerCase,
                                   .stripAccents = step.get("strip_accents", lowerCase),
                                   .splitChinese = step.get("handle_chinese_chars", true)};
    return
        [options, clean = step.get("clean_text", true)](AlignedText& text) { normalizeAsBert(text, options, clean); };
}

template <UnicodeForm form>
Normalizer formNormalizer(const DeclaredStep& step) {
    step.allowOnly({});
    return [](AlignedText& text) { toUnicodeForm(text, form); };
}

Normalizer lowercaseNormalizer(const DeclaredStep& step) {
    step.allowOnly({});
    return lowerCharacters;
}

Normalizer stripAccentsNormalizer(const DeclaredStep& step) {
    step.allowOnly({});
    return [](AlignedText& text) { removeCategories(text, U_GC_M_MASK); };
}

Normalizer stripNormalizer(const DeclaredStep& step) {
    step.allowOnly({"strip_left", "strip_right"});
    return [left = step.get("strip_left", true), right = step.get("strip_right", true)](AlignedText& text) {
        const auto inner = withoutOuterSpace(text.view());
        if (inner.empty() && (left || right))
            text = text.blank();
        else
            text = text.slice({left ? inner.begin : 0, right ? inner.end : text.size()});
    };
}

Normalizer prependNormalizer(const DeclaredStep& step) {
    step.allowOnly({"prepend"});
    return [prefix = step.text("prepend")](AlignedText& text) {
        if (text.size() == 0) return;
        auto result = text.blank();
        result.write(prefix, text, 0);
        result.copy(text, {0, text.size()});
        text = std::move(result);
    };
}

Normalizer replaceNormalizer(const DeclaredStep& step) {
    step.allowOnly({"pattern", "content"});
    return [pattern = TextPattern(step), content = step.text("content")](AlignedText& text) {
        std::vector<ByteRange> matches;
        if (text.size() > 0) pattern.findIn(text.view(), matches);
        if (matches.empty()) return;
        auto result = text.blank();
        std::size_t done = 0;
        for (const auto match : matches) {
            result.copy(text, {done, match.begin});
            // As in transformers, the new text stands for the last character of the match.
            if (match.end == 0)
                result.writeAtStart(content);
            else
                result.write(content, text, match.end - 1);
            done = match.end;
        }
        result.copy(text, {done, text.size()});
        text = std::move(result);
    };
}

Normalizer precompiledNormalizer(const DeclaredStep& step) {
    step.allowOnly({"precompiled_charsmap"});
    return
        [map = CharacterMap(step.get<std::string>("precompiled_charsmap", ""))](AlignedText& text) { map.apply(text); };
}

}

void normalizeAsBert(AlignedText& text, const WordPieceOptions& options, bool cleanText) {
    changeCharacters(text, [&](char32_t character) -> std::optional<std::string> {
        if (character >= ' ' && character < 0x7f) return std::nullopt;
        if (cleanText && isDroppedByBert(character)) return "";
        if (cleanText && isWhiteSpace(character)) return " ";
        if (options.splitChinese && isChinese(character)) return " " + utf8Of(character) + " ";
        return std::nullopt;
    });
    if (options.stripAccents && !isAsciiText(text.view())) {
        toUnicodeForm(text, UnicodeForm::Nfd);
        removeCategories(text, U_GC_MN_MASK);
    }
    if (options.lowerCase) lowerCharacters(text);
}

Normalizer makeNormalizer(const DeclaredStep& step) {
    static const std::map<std::string, Normalizer (*)(const DeclaredStep&)> makers{
        {"BertNormalizer", bertNormalizer},
        {"Lowercase", lowercaseNormalizer},
        {"NFC", formNormalizer<UnicodeForm::Nfc>},
        {"NFD", formNormalizer<UnicodeForm::Nfd>},
        {"NFKC", formNormalizer<UnicodeForm::Nfkc>},
        {"NFKD", formNormalizer<UnicodeForm::Nfkd>},
        {"Precompiled", precompiledNormalizer},
        {"Prepend", prependNormalizer},
        {"Replace", replaceNormalizer},
        {"Strip", stripNormalizer},
        {"StripAccents", stripAccentsNormalizer}};
    if (!makers.contains(step.type())) throw step.unsupported();
    return makers.at(step.type())(step);
}

}
