#include "core/text/byte_level.h"

#include <array>

namespace trainyard {
namespace {

struct ByteSpellings {
    std::array<std::string, 256> ofByte;
    std::array<std::optional<char>, 0x200> bytes;

    ByteSpellings() {
        char32_t standIn = 0x100;
        for (char32_t byte = 0; byte < 256; ++byte) {
            const auto character = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : standIn++;
            ofByte[byte] = utf8Of(character);
            bytes[character] = static_cast<char>(byte);
        }
    }
};

const ByteSpellings& byteSpellings() {
    static const ByteSpellings spellings;
    return spellings;
}

enum class Gpt2Class { Letter, Number, Space, Other };

Gpt2Class gpt2ClassOf(char32_t character) {
    if (isLetter(character)) return Gpt2Class::Letter;
    if (isNumeral(character)) return Gpt2Class::Number;
    return isWhiteSpace(character) ? Gpt2Class::Space : Gpt2Class::Other;
}

std::size_t endOfGpt2Word(std::string_view text, std::size_t begin) {
    if (text[begin] == '\'')
        for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"})
            if (text.substr(begin).starts_with(ending)) return begin + ending.size();
    auto last = begin + (text[begin] == ' ' && begin + 1 < text.size() ? 1 : 0);
    auto end = last;
    const auto kind = gpt2ClassOf(nextCodePoint(text, end));
    for (auto at = end; at < text.size() && gpt2ClassOf(nextCodePoint(text, at)) == kind; end = at) last = end;
    // A run of white space leaves its last character to the next word.
    return kind == Gpt2Class::Space && end < text.size() && last > begin ? last : end;
}

}

std::string_view spellingOfByte(unsigned char byte) { return byteSpellings().ofByte[byte]; }

std::optional<char> byteSpeltAs(char32_t character) {
    const auto& bytes = byteSpellings().bytes;
    return character < bytes.size() ? bytes[character] : std::nullopt;
}

void findGpt2Words(std::string_view text, std::vector<ByteRange>& words) {
    for (std::size_t begin = 0; begin < text.size(); begin = words.back().end)
        words.push_back({begin, endOfGpt2Word(text, begin)});
}

}
