#include "core/text/character_map.h"

#include <openssl/evp.h>
#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace trainyard {
namespace {

std::string fromBase64(const std::string& text) {
    std::vector<unsigned char> bytes(text.size());
    const std::vector<unsigned char> input(text.begin(), text.end());
    const auto size = EVP_DecodeBlock(bytes.data(), input.data(), static_cast<int>(input.size()));
    const auto padding = std::ssize(text) - static_cast<std::ptrdiff_t>(text.find_last_not_of('=') + 1);
    if (size < padding) throw std::invalid_argument("the character map is not Base64");
    return {bytes.begin(), bytes.begin() + size - padding};
}

// Two such characters never share a grapheme cluster.
bool standsApart(char32_t character) {
    if (character < 0x80) return character != '\r';
    const auto kind = u_getIntPropertyValue(static_cast<UChar32>(character), UCHAR_GRAPHEME_CLUSTER_BREAK);
    return kind == U_GCB_OTHER || kind == U_GCB_CONTROL || kind == U_GCB_LV || kind == U_GCB_LVT;
}

template <typename Visit>
void visitIcuGraphemes(std::string_view text, ByteRange range, const Visit& visit) {
    UErrorCode status = U_ZERO_ERROR;
    thread_local const std::unique_ptr<icu::BreakIterator> breaks(
        icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status));
    const icu::LocalUTextPointer input(
        utext_openUTF8(nullptr, text.data() + range.begin, static_cast<std::int64_t>(range.size()), &status));
    if (!breaks || U_FAILURE(status)) throw std::runtime_error("ICU's rules for grapheme clusters are missing");
    breaks->setText(input.getAlias(), status);
    for (auto begin = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
         begin = end, end = breaks->next())
        visit(ByteRange{range.begin + begin, range.begin + end});
}

// ICU's iterator is slow, so it only gets the stretches in which characters may combine.
template <typename Visit>
void forEachGrapheme(std::string_view text, const Visit& visit) {
    ByteRange stretch;
    bool single = true;
    bool lastApart = true;
    const auto endStretch = [&] {
        if (!single)
            visitIcuGraphemes(text, stretch, visit);
        else if (!stretch.empty())
            visit(stretch);
    };
    forEachCodePoint(text, [&](char32_t character, ByteRange range) {
        const bool apart = standsApart(character);
        if (apart && lastApart) {
            endStretch();
            stretch.begin = range.begin;
        }
        single = stretch.begin == range.begin;
        stretch.end = range.end;
        lastApart = apart;
    });
    endStretch();
}

// The new characters stand for the old ones in turn, and any further ones for the last.
void writeInTurn(AlignedText& result, std::string_view replacement, const AlignedText& source, ByteRange range) {
    auto at = range.begin;
    forEachCodePoint(replacement, [&](char32_t character, ByteRange) {
        result.write(utf8Of(character), source, std::min(at, range.end - 1));
        if (at < range.end) nextCodePoint(source.view(), at);
    });
}

}

CharacterMap::CharacterMap(const std::string& base64) {
    if (base64.empty()) return;
    const auto bytes = fromBase64(base64);
    std::uint32_t trieBytes = 0;
    if (bytes.size() >= sizeof trieBytes) std::memcpy(&trieBytes, bytes.data(), sizeof trieBytes);
    if (trieBytes == 0 || trieBytes % sizeof trieBytes != 0 || trieBytes > bytes.size() - sizeof trieBytes)
        throw std::invalid_argument("the character map is damaged");
    m_trie.resize(trieBytes / sizeof trieBytes);
    std::memcpy(m_trie.data(), bytes.data() + sizeof trieBytes, trieBytes);
    m_replacements = bytes.substr(sizeof trieBytes + trieBytes);
    for (char character = ' '; character < 0x7f; ++character)
        if (replacementOf({&character, 1})) m_keepsPrintableAscii = false;
}

// The rule for the shortest start of `key` that has one.
std::optional<std::string_view> CharacterMap::replacementOf(std::string_view key) const {
    const auto unitAt = [&](std::size_t node) { return node < m_trie.size() ? m_trie[node] : 0U; };
    const auto offsetOf = [](std::uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); };
    std::size_t node = offsetOf(unitAt(0));
    for (const unsigned char byte : key) {
        node ^= byte;
        const auto unit = unitAt(node);
        if (byte == 0 || (unit & 0x800000ffU) != byte) return std::nullopt;
        node ^= offsetOf(unit);
        if ((unit & 0x100U) == 0) continue;
        const std::size_t start = unitAt(node) & 0x7fffffffU;
        const auto rest = std::string_view(m_replacements).substr(std::min(start, m_replacements.size()));
        return rest.substr(0, rest.find('\0'));
    }
    return std::nullopt;
}

void CharacterMap::apply(AlignedText& text) const {
    const auto isPrintable = [](char byte) { return byte >= ' ' && byte <= '~'; };
    if (m_trie.empty() || (m_keepsPrintableAscii && std::ranges::all_of(text.view(), isPrintable))) return;
    auto result = text.blank();
    std::size_t done = 0;
    const auto replace = [&](ByteRange range) {
        const auto replacement = replacementOf(text.view(range));
        if (!replacement) return false;
        result.copy(text, {done, range.begin});
        writeInTurn(result, *replacement, text, range);
        done = range.end;
        return true;
    };
    constexpr std::size_t longestWhole = 5;  // in bytes; a longer cluster is looked up a character at a time
    forEachGrapheme(text.view(), [&](ByteRange cluster) {
        if (cluster.size() <= longestWhole && replace(cluster)) return;
        forEachCodePoint(text.view(cluster), [&](char32_t, ByteRange part) {
            if (part.size() < cluster.size()) replace({cluster.begin + part.begin, cluster.begin + part.end});
        });
    });
    result.copy(text, {done, text.size()});
    text = std::move(result);
}

}
