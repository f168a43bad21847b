#include "core/text/segmenter.h"

#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <stdexcept>

namespace trainyard {
namespace {

// libsentencepiece loads only its own protocol buffer, and installs no header to build one with.
// The field numbers below are those of sentencepiece_model.proto.
std::string varint(std::size_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    return bytes + static_cast<char>(value);
}

std::string bytesField(unsigned number, const std::string& bytes) {
    return varint(number << 3U | 2U) + varint(bytes.size()) + bytes;
}

std::string pieceMessage(const UnigramPiece& piece, bool unknown) {
    enum Type : std::uint8_t { Normal = 1, Unknown = 2, Control = 3 };
    const auto score = std::bit_cast<std::array<char, 4>>(piece.score);
    const auto knownType = piece.special ? Control : Normal;
    return bytesField(1, piece.text) + varint(2U << 3U | 5U) + std::string(score.begin(), score.end()) +
           varint(3U << 3U) + varint(unknown ? Unknown : knownType);
}

std::string fromBase64(const std::string& text) {
    std::vector<unsigned char> bytes(text.size());
    const std::vector<unsigned char> input(text.begin(), text.end());
    const auto size = EVP_DecodeBlock(bytes.data(), input.data(), static_cast<int>(input.size()));
    const auto padding = std::ssize(text) - static_cast<std::ptrdiff_t>(text.find_last_not_of('=') + 1);
    if (size < padding) throw std::invalid_argument("the character map is not Base64");
    return {bytes.begin(), bytes.begin() + size - padding};
}

class SentencePiece final : public Segmenter {
public:
    // fairseq put <s>, <pad>, </s> and <unk> first, which moved the original file's other ids up by one.
    SentencePiece(const std::string& model, bool fairseqIds) : m_fairseqIds(fairseqIds) {
        if (const auto status = m_processor.LoadFromSerializedProto(model); !status.ok())
            throw std::invalid_argument(status.ToString());
        for (int id = 0; id < size(); ++id) {
            m_unknownScore = std::min<double>(m_unknownScore, m_processor.GetScore(id));
            m_longestPiece = std::max(m_longestPiece, m_processor.IdToPiece(id).size());
        }
        m_unknownScore -= 10;
    }

    int size() const { return m_processor.GetPieceSize(); }

    void append(std::string_view text, TokenIds& ids) const override {
        constexpr std::string_view wordStart = "\u2581";
        const auto normalized = m_processor.Normalize({text.data(), text.size()});
        for (std::string_view rest = normalized; !rest.empty();) {
            const auto word = rest.substr(0, rest.find(wordStart, 1));
            for (const int id : piecesOf(word)) {
                const int moved = id == m_processor.unk_id() ? 3 : id + 1;
                ids.push_back(m_fairseqIds ? moved : id);
            }
            rest.remove_prefix(word.size());
        }
    }

    std::string decode(std::span<const std::int32_t> ids) const override {
        std::string text;
        for (const auto id : ids)
            if (const int own = id - (m_fairseqIds ? 1 : 0); own >= 0 && own < size() && !m_processor.IsControl(own))
                text += m_processor.IdToPiece(own);
        return replaced(text, "\u2581", " ");
    }

private:
    // The library's own search sums floats over the whole text, so it breaks ties such as "...." by rounding.
    // transformers sums doubles word by word, and keeps the first.
    std::vector<int> piecesOf(std::string_view word) const {
        struct Path {
            double score = -std::numeric_limits<double>::infinity();
            std::size_t from = 0;
            int id = 0;
        };
        const auto afterLetter = [&](std::size_t at) {
            for (++at; at < word.size() && (static_cast<unsigned char>(word[at]) & 0xc0U) == 0x80U;) ++at;
            return at;
        };
        const int unknown = m_processor.unk_id();
        std::vector<Path> best(word.size() + 1);
        best[0].score = 0;
        for (std::size_t from = 0; from < word.size(); from = afterLetter(from)) {
            for (auto to = afterLetter(from); to <= word.size() && to - from <= m_longestPiece; to = afterLetter(to)) {
                const int found = m_processor.PieceToId({word.data() + from, to - from});
                const int id = m_processor.IsControl(found) ? unknown : found;
                if (id == unknown && to != afterLetter(from)) continue;
                const double score = best[from].score + (id == unknown ? m_unknownScore : m_processor.GetScore(id));
                if (score > best[to].score) best[to] = {score, from, id};
            }
        }
        std::vector<int> pieces;
        for (auto to = word.size(); to > 0; to = best[to].from)
            if (pieces.empty() || best[to].id != unknown || pieces.back() != unknown) pieces.push_back(best[to].id);
        return {pieces.rbegin(), pieces.rend()};
    }

    sentencepiece::SentencePieceProcessor m_processor;
    bool m_fairseqIds;
    double m_unknownScore = 0;
    std::size_t m_longestPiece = 4;  // in bytes; no less than any one letter
};

}

std::unique_ptr<Segmenter> makeUnigram(const std::vector<UnigramPiece>& pieces, std::int32_t unknown,
                                       const std::string& base64CharacterMap) {
    std::string model;
    for (std::int32_t id = 0; id < std::ssize(pieces); ++id)
        model += bytesField(1, pieceMessage(pieces[id], id == unknown));
    model += bytesField(3, bytesField(2, fromBase64(base64CharacterMap)));
    return std::make_unique<SentencePiece>(model, false);
}

std::unique_ptr<Segmenter> loadSentencePiece(const std::string& model, Vocabulary& specialTokens) {
    auto segmenter = std::make_unique<SentencePiece>(model, true);
    specialTokens = {{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}, {"<mask>", segmenter->size() + 1}};
    return segmenter;
}

}
