#include "core/text/unicode_forms.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <stdexcept>

namespace trainyard {
namespace {

// ICU keeps no offsets for single characters, so tracked text is normalized here, from ICU's tables.
struct FormCharacter {
    UChar32 code = 0;
    int combiningClass = 0;
    int consumes = 0;  // how many characters of the input it takes the place of
};

const icu::Normalizer2& icuNormalizer(UnicodeForm form) {
    UErrorCode status = U_ZERO_ERROR;
    const auto* normalizer = form == UnicodeForm::Nfc    ? icu::Normalizer2::getNFCInstance(status)
                             : form == UnicodeForm::Nfd  ? icu::Normalizer2::getNFDInstance(status)
                             : form == UnicodeForm::Nfkc ? icu::Normalizer2::getNFKCInstance(status)
                                                         : icu::Normalizer2::getNFKDInstance(status);
    if (U_FAILURE(status)) throw std::runtime_error("ICU's normalization data is missing");
    return *normalizer;
}

std::vector<FormCharacter> decomposed(std::string_view text, const icu::Normalizer2& tables) {
    std::vector<FormCharacter> characters;
    icu::UnicodeString parts;
    forEachCodePoint(text, [&](char32_t character, ByteRange) {
        if (!tables.getDecomposition(static_cast<UChar32>(character), parts))
            parts.setTo(static_cast<UChar32>(character));
        for (std::int32_t i = 0; i < parts.length(); i = parts.moveIndex32(i, 1))
            characters.push_back({.code = parts.char32At(i),
                                  .combiningClass = tables.getCombiningClass(parts.char32At(i)),
                                  .consumes = i == 0 ? 1 : 0});
    });
    const auto isStarter = [](const FormCharacter& character) { return character.combiningClass == 0; };
    for (auto marks = characters.begin(); marks != characters.end();) {
        marks = std::find_if_not(marks, characters.end(), isStarter);
        const auto end = std::find_if(marks, characters.end(), isStarter);
        std::ranges::stable_sort(marks, end, {}, &FormCharacter::combiningClass);
        marks = end;
    }
    return characters;
}

std::vector<FormCharacter> composed(const std::vector<FormCharacter>& characters, const icu::Normalizer2& tables) {
    std::vector<FormCharacter> result;
    std::ptrdiff_t starter = -1;
    for (const auto& character : characters) {
        const bool reaches = starter >= 0 && (starter + 1 == std::ssize(result) ||
                                              result.back().combiningClass < character.combiningClass);
        if (const auto pair = reaches ? tables.composePair(result[starter].code, character.code) : -1; pair >= 0) {
            result[starter].code = pair;
            result[starter].consumes += character.consumes;
            continue;
        }
        if (character.combiningClass == 0) starter = std::ssize(result);
        result.push_back(character);
    }
    return result;
}

}

void toUnicodeForm(AlignedText& text, UnicodeForm form) {
    if (isAsciiText(text.view())) return;
    const auto& tables = icuNormalizer(form);
    UErrorCode status = U_ZERO_ERROR;
    if (tables.isNormalizedUTF8(text.view(), status)) return;
    auto result = text.blank();
    if (!text.tracked()) {
        std::string bytes;
        icu::StringByteSink<std::string> sink(&bytes);
        tables.normalizeUTF8(0, text.view(), sink, nullptr, status);
        result.write(bytes, text, 0);
        text = std::move(result);
        return;
    }
    auto characters = decomposed(text.view(), tables);
    if (form == UnicodeForm::Nfc || form == UnicodeForm::Nfkc) characters = composed(characters, tables);
    std::size_t at = 0;
    for (const auto& character : characters) {
        result.write(utf8Of(character.code), text, character.consumes > 0 || at == 0 ? at : at - 1);
        for (int i = 0; i < character.consumes; ++i) nextCodePoint(text.view(), at);
    }
    text = std::move(result);
}

}
