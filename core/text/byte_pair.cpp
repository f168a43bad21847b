#include "core/text/segmenter.h"

#include <unicode/regex.h>

#include <queue>
#include <stdexcept>

namespace trainyard {
namespace {

constexpr std::int32_t noToken = -1;

// The vocabulary spells each byte as a visible character: itself if it is one, else the next from U+0100.
std::u16string spellingsOfBytes() {
    std::u16string spellings;
    char16_t standIn = 0x100;
    for (char16_t byte = 0; byte < 256; ++byte)
        spellings += (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : standIn++;
    return spellings;
}

std::vector<std::int32_t> idsOfBytes(const Vocabulary& vocabulary) {
    std::vector<std::int32_t> ids;
    for (const char16_t letter : spellingsOfBytes()) {
        std::string spelling;
        const auto found = vocabulary.find(icu::UnicodeString(letter).toUTF8String(spelling));
        ids.push_back(found == vocabulary.end() ? noToken : found->second);
    }
    return ids;
}

class BytePair final : public Segmenter {
public:
    BytePair(const Vocabulary& vocabulary, const Merges& merges, bool addPrefixSpace)
        : m_vocabulary(vocabulary), m_pieces(piecesById(m_vocabulary)), m_byteIds(idsOfBytes(vocabulary)),
          m_addPrefixSpace(addPrefixSpace) {
        for (const auto& [left, right] : merges) {
            if (!vocabulary.contains(left) || !vocabulary.contains(right) || !vocabulary.contains(left + right))
                throw std::invalid_argument("a merge uses a token that is not in the vocabulary");
            m_merges[keyOf(vocabulary.at(left), vocabulary.at(right))] = {.rank = m_merges.size(),
                                                                          .result = vocabulary.at(left + right)};
        }
        UErrorCode status = U_ZERO_ERROR;
        m_words.reset(icu::RegexPattern::compile(
            uR"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)", 0, status));
    }

    void append(std::string_view text, TokenIds& ids) const override {
        auto wide = icu::UnicodeString::fromUTF8(text);
        if (m_addPrefixSpace && !text.starts_with(' ')) wide.insert(0, u' ');
        UErrorCode status = U_ZERO_ERROR;
        const std::unique_ptr<icu::RegexMatcher> words(m_words->matcher(wide, status));
        while (words->find(status)) {
            std::string word;
            appendWord(words->group(status).toUTF8String(word), ids);
        }
    }

    std::string decode(std::span<const std::int32_t> ids) const override {
        static const auto spellings = spellingsOfBytes();
        std::string bytes;
        for (const auto id : ids) {
            const auto piece = icu::UnicodeString::fromUTF8(m_pieces.contains(id) ? m_pieces.at(id) : "");
            for (std::int32_t i = 0; i < piece.length(); ++i) bytes += static_cast<char>(spellings.find(piece[i]));
        }
        std::string text;  // a model may stop halfway through a character
        return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
    }

private:
    struct Merge {
        std::size_t rank = 0;
        std::int32_t result = 0;
    };
    struct Symbol {
        std::int32_t id = noToken;
        std::int64_t previous = 0;
        std::int64_t next = 0;
    };

    static std::uint64_t keyOf(std::uint32_t left, std::uint32_t right) { return std::uint64_t{left} << 32U | right; }

    // Merges the best-ranked, leftmost pair again and again. The queue keeps a very long word from taking
    // quadratic time.
    void appendWord(const std::string& word, TokenIds& ids) const {
        std::vector<Symbol> symbols;
        for (const unsigned char byte : word)
            symbols.push_back({m_byteIds[byte], std::ssize(symbols) - 1, std::ssize(symbols) + 1});
        const auto mergeAt = [&](std::int64_t left) -> const Merge* {
            if (left < 0 || symbols[left].next >= std::ssize(symbols)) return nullptr;
            const auto found = m_merges.find(keyOf(symbols[left].id, symbols[symbols[left].next].id));
            return found == m_merges.end() ? nullptr : &found->second;
        };
        using Candidate = std::pair<std::size_t, std::int64_t>;
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
        const auto offer = [&](std::int64_t left) {
            if (const auto* merge = mergeAt(left)) queue.emplace(merge->rank, left);
        };
        for (std::int64_t i = 0; i < std::ssize(symbols); ++i) offer(i);
        while (!queue.empty()) {
            const auto [rank, left] = queue.top();
            queue.pop();
            const auto* merge = mergeAt(left);
            if (!merge || merge->rank != rank) continue;
            auto& absorbed = symbols[symbols[left].next];
            absorbed.id = noToken;
            symbols[left].id = merge->result;
            symbols[left].next = absorbed.next;
            if (absorbed.next < std::ssize(symbols)) symbols[absorbed.next].previous = left;
            offer(symbols[left].previous);
            offer(left);
        }
        for (const auto& symbol : symbols)
            if (symbol.id != noToken) ids.push_back(symbol.id);
    }

    Vocabulary m_vocabulary;
    std::unordered_map<std::int32_t, std::string_view> m_pieces;
    std::vector<std::int32_t> m_byteIds;
    std::unordered_map<std::uint64_t, Merge> m_merges;
    std::unique_ptr<icu::RegexPattern> m_words;
    bool m_addPrefixSpace;
};

}

std::unique_ptr<Segmenter> makeBytePair(const Vocabulary& vocabulary, const Merges& merges, bool addPrefixSpace) {
    return std::make_unique<BytePair>(vocabulary, merges, addPrefixSpace);
}

}
