#include "core/text/segmenter.h"
#include "core/text/word_spacing.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <utility>

namespace trainyard {
namespace {

constexpr std::size_t longestWord = 100;  // in characters; a longer one is unknown

template <typename Visit>
void forEachCharacter(std::string_view text, const Visit& visit) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    for (std::int64_t i = 0; i < std::ssize(text);) {
        const auto start = i;
        UChar32 character = 0;
        U8_NEXT_OR_FFFD(bytes, i, std::ssize(text), character);
        visit(character, text.substr(start, i - start));
    }
}

bool isIn(UChar32 character, std::uint32_t categories) { return (U_GET_GC_MASK(character) & categories) != 0; }

bool isChinese(UChar32 character) {
    // The ranges of the tokenizers library, which starts the sixth at 2B920 where Unicode has 2B820.
    constexpr std::array<std::pair<UChar32, UChar32>, 8> ranges{{{0x4e00, 0x9fff},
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

bool isPunctuation(UChar32 character) {
    return character < 128 ? character > ' ' && u_isalnum(character) == 0 : isIn(character, U_GC_P_MASK);
}

std::string cleaned(std::string_view text, bool splitChinese) {
    std::string clean;
    forEachCharacter(text, [&](UChar32 character, std::string_view bytes) {
        const bool isBreak = character == '\t' || character == '\n' || character == '\r';
        if (character == 0xfffd || (!isBreak && isIn(character, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK))) return;
        if (u_isUWhiteSpace(character))
            clean += ' ';
        else if (splitChinese && character > 127 && isChinese(character))
            clean.append(" ").append(bytes).append(" ");
        else
            clean += bytes;
    });
    return clean;
}

std::string normalized(std::string_view text, const WordPieceOptions& options) {
    auto clean = cleaned(text, options.splitChinese);
    if (std::ranges::all_of(clean, [](unsigned char byte) { return byte < 128; }))
        return options.lowerCase ? lowerAscii(clean) : clean;

    auto wide = icu::UnicodeString::fromUTF8(clean);
    UErrorCode status = U_ZERO_ERROR;
    if (options.stripAccents) wide = icu::Normalizer2::getNFDInstance(status)->normalize(wide, status);
    icu::UnicodeString result;
    for (std::int32_t i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
        const auto character = wide.char32At(i);
        if (options.stripAccents && isIn(character, U_GC_MN_MASK)) continue;
        // One character at a time, as transformers does it: a final sigma gets no form of its own.
        result.append(options.lowerCase ? u_tolower(character) : character);
        if (options.lowerCase && character == 0x130) result.append(UChar32{0x307});  // İ keeps its dot
    }
    clean.clear();
    return result.toUTF8String(clean);
}

Strings wordsOf(std::string_view text) {
    Strings words;
    bool open = false;
    forEachCharacter(text, [&](UChar32 character, std::string_view bytes) {
        const bool standsAlone = isPunctuation(character);
        if (character != ' ') (open && !standsAlone ? words.back() : words.emplace_back()) += bytes;
        open = character != ' ' && !standsAlone;
    });
    return words;
}

class WordPiece final : public Segmenter {
public:
    WordPiece(Vocabulary vocabulary, std::int32_t unknown, const WordPieceOptions& options)
        : m_vocabulary(std::move(vocabulary)), m_pieces(piecesById(m_vocabulary)), m_unknown(unknown),
          m_options(options) {}

    std::string normalize(std::string_view text) const override { return normalized(text, m_options); }

    void append(std::string_view text, TokenIds& ids) const override {
        for (const auto& word : wordsOf(text)) {
            const auto before = ids.size();
            if (appendPieces(word, ids)) continue;
            ids.resize(before);
            ids.push_back(m_unknown);
        }
    }

    std::string decode(std::span<const std::int32_t> ids) const override {
        Strings words;
        for (const auto id : ids) {
            const auto piece = m_pieces.contains(id) ? m_pieces.at(id) : "";
            const bool continues = piece.starts_with("##") && piece.size() > 2;
            if (!piece.empty())
                (continues && !words.empty() ? words.back() : words.emplace_back()) += piece.substr(continues ? 2 : 0);
        }
        return spacedWords(words);
    }

private:
    bool appendPieces(const std::string& word, TokenIds& ids) const {
        if (std::cmp_greater(std::ranges::count_if(word, [](char byte) { return !U8_IS_TRAIL(byte); }), longestWord))
            return false;
        for (std::size_t start = 0; start < word.size();) {
            const std::size_t prefix = start == 0 ? 0 : 2;
            auto piece = std::string(prefix, '#') + word.substr(start);
            auto found = m_vocabulary.find(piece);
            while (found == m_vocabulary.end()) {
                piece.pop_back();
                if (piece.size() == prefix) return false;
                found = m_vocabulary.find(piece);
            }
            ids.push_back(found->second);
            start += piece.size() - prefix;
        }
        return true;
    }

    Vocabulary m_vocabulary;
    std::unordered_map<std::int32_t, std::string_view> m_pieces;
    std::int32_t m_unknown;
    WordPieceOptions m_options;
};

}

Strings bertWords(std::string_view text, const WordPieceOptions& options) { return wordsOf(normalized(text, options)); }

std::unique_ptr<Segmenter> makeWordPiece(Vocabulary vocabulary, std::int32_t unknown, const WordPieceOptions& options) {
    return std::make_unique<WordPiece>(std::move(vocabulary), unknown, options);
}

}
